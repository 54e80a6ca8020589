//! The size of a workgroup, as a pipeline specializes it.

use spirv::{BuiltIn, Decoration, ExecutionMode};

use crate::Pipeline;
use crate::engine::{Error, Id, Module, Op, Result};

/// Fails with the reason why it is not known.
pub fn workgroup_size(code: &[u32], pipeline: Pipeline) -> Result<[u32; 3], String> {
    find(code, pipeline).map_err(|error| error.to_string())
}

fn find(code: &[u32], pipeline: Pipeline) -> Result<[u32; 3]> {
    let module = Module::new(code)?;
    let spec_ids = module.decorations(Decoration::SpecId);
    let given = |id: Id| {
        let spec_id = spec_ids.get(&(id, None))?.first()?;
        let (_, bytes) = pipeline.constants.iter().find(|(given, _)| given == spec_id)?;
        Some(u32::from_ne_bytes(*bytes.first_chunk()?))
    };
    let value = |id: Id| {
        let definition = module.definition(id)?;
        match (definition.op(), definition.operands()) {
            (Some(Op::Constant), &[_, _, value]) => Ok(value),
            (Some(Op::SpecConstant), &[_, _, default]) => Ok(given(id).unwrap_or(default)),
            _ => Err(Error::unsupported("its workgroup's size is computed: add `specialize`")),
        }
    };
    let values = |[x, y, z]: [Id; 3]| Ok([value(x)?, value(y)?, value(z)?]);

    // The built-in wins over any execution mode.
    if let Some(&(id, _)) = module.built_ins(BuiltIn::WorkgroupSize).first() {
        let [_, _, x, y, z] = module.definition(id)?.take()?;
        return values([x, y, z]);
    }
    let mut entries = module.entries()?;
    entries.retain(|it| pipeline.entry.is_none_or(|wanted| wanted == (it.stage, it.name)));
    let modes = module.modes().filter(|mode| entries.iter().any(|it| it.function == mode.function));
    for mode in modes {
        match (mode.which, mode.operands) {
            (Some(ExecutionMode::LocalSize), &[x, y, z]) => return Ok([x, y, z]),
            (Some(ExecutionMode::LocalSizeId), &[x, y, z]) => return values([x, y, z]),
            _ => {}
        }
    }
    Err(Error::unsupported("it states no workgroup size"))
}
