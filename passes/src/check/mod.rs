//! Instruments a shader so that it reports what it does that is undefined, and where that matters.
//!
//! Beside each value runs a [tag](tags) that says where its trouble was born. A tag that reaches an
//! output, a store, an address or a branch is noted in the invocation's [ledger], which is written
//! to the [table] once, as the invocation ends. Faults of control (races, barriers, hangs) are noted
//! there too.
//!
//! All calls are inlined first, as a driver would, so every pointer leads back to its variable.

mod arithmetic;
mod barriers;
mod checker;
mod cure;
mod domains;
mod ledger;
mod legend;
mod lines;
mod loops;
mod memory;
mod outputs;
mod places;
mod prepare;
mod promote;
mod races;
mod ranges;
mod shadows;
mod site;
mod spans;
pub mod table;
mod tags;
mod values;
mod walk;
mod workgroup;
mod written;

pub use cure::{cure, workgroup_barriers};
pub use legend::{Legend, Report};
pub use lines::{DebugLine, debug_line, numbered};
pub use site::{Fault, Faults, Reach, Site, Source, name_of};
use vkmend_spirv::{Error, Module, Pipeline};

/// What to look for in one shader of one pipeline, and what the device allows there.
#[derive(Clone, Copy, Debug)]
pub struct Check<'a> {
    pub faults: Faults,
    /// The device address of the [table].
    pub table: u64,
    /// That of [`table::RACE_BYTES`] more, which the host never reads. `None` without 64-bit atomics.
    pub races: Option<u64>,
    /// Tells this shader's reports from the others' in the table.
    pub variant: u16,
    /// In ticks of [`table::CLOCK`].
    pub hang_after: u32,
    /// Keeps the operands of sums and products in a long shader too, which takes far more code.
    pub keeps_all_operands: bool,
    /// Whether an overrun of a buffer is defined.
    pub is_robust: bool,
    /// Whether the stage has subgroup votes, and so SPIR-V 1.3.
    pub has_votes: bool,
    /// The bytes of workgroup memory that the stage may have.
    pub shared_memory: u32,
    /// The locations that the next stage or the attachments take, where that is known.
    pub consumed: Option<&'a [u32]>,
}

pub struct Checked {
    pub code: Vec<u32>,
    pub legend: Legend,
    /// What is not looked for in this shader, and why.
    pub unchecked: Vec<String>,
}

/// Fails with the reason why nothing can be checked.
pub fn instrument(code: &[u32], pipeline: Pipeline, check: &Check) -> Result<Checked, String> {
    let attempt = || {
        let original = Module::new(code)?;
        original.check()?;
        let flat = prepare::flatten(&original, pipeline)?;
        let module = Module::new(&flat)?;
        let checked = walk::instrument(&module, pipeline, &original, check)?;
        Ok(Checked { code: prepare::simplified(checked.code)?, ..checked })
    };
    attempt().map_err(|error: Error| error.to_string())
}
