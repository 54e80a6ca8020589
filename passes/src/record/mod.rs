//! Instruments a shader so that some of its invocations write their values to a [tape].
//!
//! The code is cut into runs that no branch or call interrupts. At its end, a run writes one segment
//! with what has crossed the shader's boundary, and one with the values that are watched. Nothing is
//! inlined or specialized, so the driver still meets what it may get wrong.

mod layout;
pub mod tape;
mod values;
mod write;

pub(crate) use layout::{Item, Role};
pub use layout::{Layout, is_derived};
use serde::{Deserialize, Serialize};
pub use values::{Shown, Step};
use vkmend_spirv::{Error, Id, Module, Pipeline};

/// What to record of one shader.
#[derive(Clone, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
pub struct Order {
    pub purpose: Purpose,
    /// The global id, the pixel or the vertex that is wanted.
    pub at: Option<[u32; 3]>,
    pub watch: Watch,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
pub enum Purpose {
    /// All that a replay needs, of a sample of the invocations.
    #[default]
    Replay,
    /// The watched values alone, the so-manieth time that any shader runs at the wanted place.
    Trace { nth: u32 },
}

#[derive(Clone, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
pub enum Watch {
    #[default]
    Nothing,
    These(Vec<Id>),
    All,
}

/// Where one shader's recordings go.
#[derive(Clone, Copy, Debug)]
pub struct Recorder {
    /// The device address of the tape, and its length.
    pub address: u64,
    pub words: usize,
    /// Tells this shader's recordings from the others'.
    pub variant: u16,
}

/// Fails with the reason why nothing can be recorded.
pub fn instrument(
    code: &[u32],
    pipeline: Pipeline,
    order: &Order,
    recorder: Recorder,
) -> Result<(Vec<u32>, Layout), String> {
    let attempt = || {
        let module = Module::new(code)?;
        module.check()?;
        let is_meant = |it: &_| {
            let &vkmend_spirv::Entry { stage, name, .. } = it;
            pipeline.entry.is_none_or(|it| it == (stage, name))
        };
        let entry = module.entries()?.into_iter().find(is_meant);
        let entry =
            entry.ok_or_else(|| Error::unsupported("it lacks the pipeline's entry point"))?;
        let layout = Layout::of(&module, entry, pipeline, order)?;
        let code = module.edited(|editor| write::all(editor, entry, &layout, order, recorder))?;
        Ok((code.unwrap_or_default(), layout))
    };
    attempt().map_err(|error: Error| error.to_string())
}
