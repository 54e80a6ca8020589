//! The size of a workgroup, as a pipeline specializes it.

use spirv::Decoration;

use crate::Pipeline;
use crate::engine::{Entry, Error, Id, Module, Op, Result, Size, Sizes};

/// Fails with the reason why it is not known.
pub fn workgroup_size(code: &[u32], pipeline: Pipeline) -> Result<[u32; 3], String> {
    let find = || {
        let module = Module::new(code)?;
        let is_wanted =
            |it: &Entry| pipeline.entry.is_none_or(|wanted| wanted == (it.stage, it.name));
        let entry = module.entries()?.into_iter().find(is_wanted);
        let entry = entry.ok_or_else(|| Error::unsupported("it has no such entry point"))?;
        size_at(&module, &entry, pipeline.constants)
    };
    find().map_err(|error| error.to_string())
}

pub(super) fn size_at(
    module: &Module,
    entry: &Entry,
    constants: &[(u32, &[u8])],
) -> Result<[u32; 3]> {
    let spec_ids = module.decorations(Decoration::SpecId);
    let given = |id: Id| {
        let spec_id = spec_ids.get(&(id, None))?.first()?;
        let (_, bytes) = constants.iter().find(|(given, _)| given == spec_id)?;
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
    match Sizes::of(module)?.at(entry)? {
        Size::Literals(sides) => Ok(sides),
        Size::Constants(sides) => values(sides),
        Size::BuiltIn(id) => match module.definition(id)?.split()? {
            ([_, _, x], &[y, z]) => values([x, y, z]),
            // A replicated composite.
            ([_, _, each], _) => values([each; 3]),
        },
    }
}
