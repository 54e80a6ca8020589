//! Gives `debugPrintfEXT` in a replacement somewhere to print to.

use std::sync::Mutex;

use ash::vk::{MemoryPropertyFlags as Property, ShaderStageFlags as Bit};
use vkmend_formats::rules::Shader;
use vkmend_passes::printf;
use vkmend_spirv::Stage;
use vkmend_spirv::reflect::Summary;

use super::Checker;
use crate::process::guard::lock;
use crate::process::prints::Printing;
use crate::shader::gpu::Gpu;
use crate::vulkan::buffer::{Backing, Buffer};

/// Made for a device's first shader that prints. The parts go in this order.
#[derive(Default)]
pub(super) struct Printer(Mutex<Option<(Printing, Buffer)>>);

impl Printer {
    pub(super) fn close(&self) {
        lock(&self.0).take();
    }
}

impl Checker {
    /// `code` is what has become of `shader`. `None` if it has no call.
    pub(in crate::shader) fn let_print(
        &self,
        gpu: &Gpu,
        shader: &Shader,
        code: &[u32],
    ) -> Result<Option<Vec<u32>>, String> {
        if !printf::is_used_in(code) {
            return Ok(None);
        }
        let entries = Summary::of(code).map_err(|it| it.to_string())?.entry_points;
        entries.iter().try_for_each(|it| {
            self.support.allows(match it.stage {
                Stage::Fragment => Bit::FRAGMENT,
                stage if stage < Stage::Fragment => Bit::VERTEX,
                _ => Bit::COMPUTE,
            })
        })?;
        let mut printer = lock(&self.printer.0);
        let (printing, buffer) = match &mut *printer {
            Some(known) => known,
            // SAFETY: the pair is dropped in the right order, and by `close`.
            none => unsafe {
                let backing = Backing::New(4 * printf::WORDS, Property::HOST_CACHED);
                let buffer = Buffer::new(&self.next, &gpu.physical, backing);
                let buffer =
                    buffer.map_err(|why| format!("the driver gives no buffer: VK_{why:?}"))?;
                none.insert((Printing::start(buffer.words()), buffer))
            },
        };
        let number = |call| printing.number(shader.label(), call);
        printf::instrument(code, buffer.address, number).map_err(|it| it.to_string())
    }
}
