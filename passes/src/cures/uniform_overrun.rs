//! `uniform-overrun`: an index past an array of a uniform block reads on in the buffer.
//!
//! Direct3D's constant buffer is one long array, and games count on that. A Vulkan compiler may
//! take an index to be in range: it drops that of an array of one, or uploads only the array.
//!
//! ```text
//! uniform U { vec4 a[2]; vec4 b; };  a[i]   =>   uniform Alias { vec4 a[4096]; };  alias.a[i]
//! ```

use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "uniform-overrun",
    cures: "garbage where a game reads past a uniform array on purpose",
    symptom: Symptom::Garbage,
    watches: Watch::ops(&[Op::TypeArray]),
    run,
    ..Pass::EXACT
};

/// Direct3D's largest constant buffer.
const BUFFER_BYTES: u32 = 1 << 16;

/// The first array on the way into a block.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Array {
    variable: Id,
    /// The struct and the member that it is.
    member: (Id, Option<u32>),
    offset: u32,
    element: Id,
    stride: u32,
}

impl Array {
    /// How many elements fit in the rest of the largest buffer.
    fn reach(&self) -> u64 {
        BUFFER_BYTES.saturating_sub(self.offset).checked_div(self.stride).unwrap_or(0).into()
    }
}

fn run(editor: &mut Editor) -> Result<()> {
    let (module, blocks) = (editor.module, editor.module.decorated_with(Decoration::Block));
    let mut variables = FxHashMap::default();
    for variable in module.variables(StorageClass::Uniform)? {
        let descriptors = module.form(variable.pointee)?.element();
        let block = descriptors.unwrap_or(variable.pointee);
        if blocks.contains(&block) && variable.untyped.is_none() {
            variables.insert(variable.id, (block, usize::from(descriptors.is_some())));
        }
    }
    if variables.is_empty() {
        return Ok(());
    }
    let [offsets, strides] =
        [Decoration::Offset, Decoration::ArrayStride].map(|it| module.decorations(it));
    let mut aliases = FxHashMap::default();
    for chain in
        module.functions().filter(|it| it.is(Op::AccessChain) || it.is(Op::InBoundsAccessChain))
    {
        let [pointer_type, result] = chain.take()?;
        let (variable, path) = module.path(result)?;
        let Some(&(mut ty, selectors)) = variables.get(&variable) else { continue };
        let Some((descriptor, mut rest)) = path.split_at_checked(selectors) else { continue };
        let (mut offset, mut member) = (0u32, (ty, None));
        while let (form @ Form::Struct(_), [index, deeper @ ..]) = (module.form(ty)?, rest) {
            let index = module.literal(*index)?;
            member = (ty, index.map(|it| it as u32));
            let (Some(part), Some(&&[start])) = (form.part(index), offsets.get(&member)) else {
                return Err(Error::unsupported("a member of a uniform block has no offset"));
            };
            (ty, offset, rest) = (part, offset.saturating_add(start), deeper);
        }
        let form = module.form(ty)?;
        let (Form::Array { element, length: Some(_) }, Some(&&[stride]), Some(&index)) =
            (form, strides.get(&(ty, None)), rest.first())
        else {
            continue;
        };
        let array = Array { variable, member, offset, element, stride };
        let length =
            if let Some(Length::Known(length)) = Length::of(module, form)? { length } else { 1 };
        if length >= array.reach()
            || module.greatest(module.int(index)?)?.is_some_and(|it| it < length)
        {
            continue;
        }
        let alias = match aliases.get(&array) {
            Some(&alias) => alias,
            None => *aliases.entry(array).or_insert(declare_alias(editor, &array)?),
        };
        editor.rewrite(chain, |b| {
            let only = [b.constant(Type::U32, 0).id];
            let operands = [&[pointer_type, result, alias], descriptor, &only, rest].concat();
            b.instruction(Op::AccessChain, &operands);
        })?;
    }
    Ok(())
}

/// A variable at the same binding, whose block has only that array, at its full reach.
fn declare_alias(editor: &mut Editor, array: &Array) -> Result<Id> {
    let module = editor.module;
    let uint = editor.type_id(Type::U32);
    let length = editor.declare(Op::Constant, &[uint, array.reach() as u32]);
    let long = editor.declare_new(Op::TypeArray, &[array.element, length]);
    let block = editor.declare_new(Op::TypeStruct, &[long]);
    editor.decorate(long, Decoration::ArrayStride, &[array.stride]);
    editor.decorate(block, Decoration::Block, &[]);
    editor.decorate_at((block, Some(0)), Decoration::Offset, &[array.offset]);
    for of_matrices in [Decoration::MatrixStride, Decoration::RowMajor, Decoration::ColMajor] {
        if let Some(operands) = module.decorations(of_matrices).get(&array.member) {
            editor.decorate_at((block, Some(0)), of_matrices, operands);
        }
    }
    let pointee = match module.pointee(array.variable)?.map(|it| module.form(it)).transpose()? {
        Some(Form::Array { length: Some(count), .. }) => {
            editor.declare_new(Op::TypeArray, &[block, count])
        }
        Some(Form::Array { .. }) => editor.declare_new(Op::TypeRuntimeArray, &[block]),
        _ => block,
    };
    let alias = editor.global_variable(StorageClass::Uniform, pointee).id;
    editor.stand_beside(alias, array.variable)?;
    Ok(alias)
}
