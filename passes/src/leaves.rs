//! The scalars and vectors that a value is made of.

use vkmend_spirv::{Builder, Form, Id, Module, Op, Result, Type, Value};

/// A value with more than this is not looked into.
const MAX_LEAVES: usize = 64;

/// A scalar or a vector within a value.
pub(crate) struct Leaf {
    pub(crate) path: Vec<u32>,
    pub(crate) ty: Type,
}

impl Leaf {
    pub(crate) fn value(&self, b: &mut Builder, whole: Id) -> Value {
        self.extract(b, whole, self.ty)
    }

    /// Its like in a value that has a word in place of each scalar.
    pub(crate) fn tag(&self, b: &mut Builder, shadow: Id) -> Value {
        self.extract(b, shadow, self.ty.of(Type::U32))
    }

    fn extract(&self, b: &mut Builder, id: Id, ty: Type) -> Value {
        match self.path.is_empty() {
            true => Value { id, ty },
            false => b.emit(Op::CompositeExtract, ty, &[&[id], &self.path[..]].concat()),
        }
    }
}

/// The type of each part of a matrix, an array or a struct.
pub(crate) fn parts(module: &Module, type_id: Id, most: u64) -> Result<Option<Vec<Id>>> {
    let repeated =
        |element, count: Option<u64>| Some(vec![element; count.filter(|&it| it <= most)? as usize]);
    Ok(match module.form(type_id)? {
        Form::Matrix { element, count } => repeated(element, Some(count.into())),
        Form::Array { element, length: Some(length) } => repeated(element, module.literal(length)?),
        Form::Struct(members) => Some(members.into()),
        _ => None,
    })
}

/// `None` if there are too many.
pub(crate) fn leaves(module: &Module, type_id: Id) -> Result<Option<Vec<Leaf>>> {
    let (mut leaves, mut waiting) = (Vec::new(), vec![(type_id, Vec::new())]);
    for _ in 0..4 * MAX_LEAVES {
        let Some((type_id, path)) = waiting.pop() else {
            return Ok((leaves.len() <= MAX_LEAVES).then_some(leaves));
        };
        if let Some(ty) = module.simple_type(type_id)? {
            leaves.push(Leaf { path, ty });
        } else if let Some(parts) = parts(module, type_id, MAX_LEAVES as u64)? {
            let parts = parts.into_iter().enumerate().rev();
            waiting
                .extend(parts.map(|(index, part)| (part, [&path[..], &[index as u32]].concat())));
        } else if matches!(module.form(type_id)?, Form::Array { .. }) {
            break;
        }
    }
    Ok(None)
}
