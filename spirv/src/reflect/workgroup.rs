//! The size of a workgroup, as a pipeline specializes it.

use spirv::Decoration;

use crate::Pipeline;
use crate::engine::{Entry, Error, Id, Module, Op, Result, Size, Sizes};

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

    let is_wanted = |it: &Entry| pipeline.entry.is_none_or(|wanted| wanted == (it.stage, it.name));
    let entry = module.entries()?.into_iter().find(is_wanted);
    let entry = entry.ok_or_else(|| Error::unsupported("it has no such entry point"))?;
    match Sizes::of(&module)?.at(&entry)? {
        Size::Literals(sides) => Ok(sides),
        Size::Constants(sides) => values(sides),
        Size::BuiltIn(id) => {
            let [_, _, x, y, z] = module.definition(id)?.take()?;
            values([x, y, z])
        }
    }
}
