//! `repair`: mends invalid modules whose mistakes have one evident meaning.
//!
//! Emulators and young compilers ship what one vendor's driver accepts, and the next one crashes.
//!
//! ```text
//! OpStore %to_float %integer               =>   OpStore %to_float float(%integer)
//! OpFunctionCall %uint %by_pointer %x      =>   OpStore %new %x;  OpFunctionCall %uint %by_pointer %new
//! ```
//!
//! A valid module stays as it is. At a mismatch that could mean several things, the pass declines.

mod declarations;
mod types;

use spirv::Capability::*;

use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "repair",
    cures: "crashes on invalid SPIR-V that another vendor's driver accepts",
    symptom: Symptom::Compiler,
    needs: Needs {
        capabilities: &[
            Int8,
            Int16,
            Int64,
            Float16,
            Float64,
            SampleRateShading,
            InterpolationFunction,
            ImageGatherExtended,
            MinLod,
            SparseResidency,
            StorageImageExtendedFormats,
            DemoteToHelperInvocation,
            ShaderNonUniform,
        ],
        ..Needs::NOTHING
    },
    // Every module has it.
    watches: Watch::ops(&[Op::MemoryModel]),
    run,
    ..Pass::EXACT
};

impl Pass {
    pub const REPAIR: &'static Self = &PASS;
}

fn run(editor: &mut Editor) -> Result<()> {
    declarations::specialize_composites(editor)?;
    declarations::complete_interfaces(editor)?;
    editor.then(declarations::flatten_inputs);
    editor.then(types::mend_all);
    editor.then(declarations::declare_capabilities);
    Ok(())
}
