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
mod layouts;
mod merges;
mod sections;
mod types;
mod variables;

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
    STEPS.iter().for_each(|&step| editor.then(step));
    Ok(())
}

/// Each counts on those before it: first the module can be read, then its ids have types.
const STEPS: &[fn(&mut Editor) -> Result<()>] = &[
    sections::sort,
    sections::order_declarations,
    sections::merge_types,
    sections::hoist_variables,
    variables::give_pointer_types,
    variables::declare_missing,
    declarations::match_signs,
    sections::order_declarations,
    variables::correct_classes,
    variables::fill_workgroup_sizes,
    declarations::specialize_composites,
    declarations::complete_interfaces,
    declarations::flatten_inputs,
    types::mend_all,
    layouts::remove_strides,
    layouts::give_plain_types,
    merges::separate,
    declarations::declare_capabilities,
];
