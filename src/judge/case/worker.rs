//! The child that builds a case's pipeline, and may die of it.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use vkmend_gpu::{AdapterInfo, Error, Extension, Instance, vk};
use vkmend_host::process::frames;
use vkmend_passes::reduce;
use vkmend_spirv::capabilities;

use super::plan::Plan;
use super::{Exhibit, build};
use crate::launch::vulkan::{answer, without_core_dumps};

#[derive(Serialize, Deserialize)]
pub(super) enum Word {
    /// What goes wrong after this is the pipeline's doing.
    Ready(AdapterInfo),
    Built,
    Done {
        turns: u32,
    },
    Refused(i32),
    Failed(String),
}

pub(crate) fn serve(folder: &Path) -> Result<()> {
    use vk::ShaderStageFlags as Bit;
    without_core_dumps();
    let exhibit = Exhibit::read(folder)?;
    let (pipeline, adapters) = (&exhibit.case.pipeline, Instance::new()?.adapters()?);
    let same = adapters
        .iter()
        .find(|it| [it.info().vendor_id, it.info().device_id] == exhibit.case.device);
    let adapter = same.or(adapters.first()).context("there is no device")?;
    let stages = pipeline.stages.iter().fold(Bit::empty(), |all, it| all | Bit::from_raw(it.stage));
    let is_known = (Bit::ALL_GRAPHICS | Bit::TASK_EXT | Bit::MESH_EXT).contains(stages)
        || stages == Bit::COMPUTE;
    ensure!(is_known, "only compute and graphics pipelines can be built");
    let extensions = stages.contains(Bit::MESH_EXT).then_some(Extension::MESH_SHADER);
    let device = adapter.open_as(extensions.as_slice(), pipeline.is_robust)?;
    for code in &exhibit.codes {
        let minor = code.get(1).map_or(0, |it| it.to_le_bytes()[1]);
        ensure!(minor <= adapter.spirv_minor().max(4), "the device lacks SPIR-V 1.{minor}");
        if let Some(lack) = capabilities(code).into_iter().find(|&it| !device.allows(it)) {
            bail!("the device lacks {lack:?}");
        }
    }
    ensure!(!exhibit.is_kernel() || device.executes()?, "the driver only compiles");

    let plan = Plan::of(&exhibit);
    frames::print_at_a_fault();
    answer(&Word::Ready(adapter.info().clone()))?;
    let turns = match exhibit.is_kernel() {
        true => device.run(&exhibit.codes[0], &exhibit.inputs, 1).map(|it| reduce::turns(&it)),
        false => build::build(&device, &exhibit, &plan, |pipeline| {
            // Lavapipe's compiler runs at the first dispatch, even if that has no workgroups.
            if adapter.info().driver_id != vk::DriverId::MESA_LLVMPIPE.as_raw() {
                return Ok(());
            }
            _ = answer(&Word::Built);
            // SAFETY: it is this device's, and with no workgroups it uses no descriptor.
            device.submit(|commands| unsafe {
                device.raw().cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, pipeline);
                device.raw().cmd_dispatch(commands, 0, 0, 0);
            })
        })
        .map(|()| 0),
    };
    answer(&match turns {
        Ok(turns) => Word::Done { turns },
        Err(Error::Call { function, result })
            if function.ends_with("Pipelines") | function.ends_with("Module") =>
        {
            Word::Refused(result.as_raw())
        }
        Err(error) => Word::Failed(error.to_string()),
    })
}
