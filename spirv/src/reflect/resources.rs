//! The descriptors that a module declares.

use std::fmt;

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Decoration, Dim, StorageClass};

use crate::engine::{Form, Id, Module, Op, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Kind {
    #[error("a sampler")]
    Sampler,
    #[error("a combined image and sampler")]
    CombinedImage,
    #[error("a sampled image")]
    SampledImage,
    #[error("a storage image")]
    StorageImage,
    #[error("a uniform texel buffer")]
    UniformTexels,
    #[error("a storage texel buffer")]
    StorageTexels,
    #[error("a uniform buffer")]
    UniformBuffer,
    #[error("a storage buffer")]
    StorageBuffer,
    #[error("an input attachment")]
    InputAttachment,
    #[error("a resource")]
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Resource {
    pub set: u32,
    pub binding: u32,
    pub kind: Kind,
    /// The fewest descriptors that will do.
    pub count: u32,
    /// The variable's, or else its block's.
    pub name: Option<String>,
    pub(super) variable: Id,
}

impl Resource {
    pub(super) fn is_where(&self, other: &Self) -> bool {
        (self.set, self.binding) == (other.set, other.binding)
    }
}

impl fmt::Display for Resource {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.kind)?;
        if self.count > 1 {
            write!(f, " array of {}", self.count)?;
        }
        self.name.iter().try_for_each(|name| write!(f, " {name:?}"))?;
        write!(f, " at set {}, binding {}", self.set, self.binding)
    }
}

/// The resources that `replacement` uses and `original` does not vouch for, each with what the
/// original has in that place. Only the pipeline's layout can say whether these fit.
pub fn novelties(original: &[u32], replacement: &[u32]) -> Vec<(Resource, Option<Resource>)> {
    let used = |code| -> Result<_> {
        let module = Module::new(code)?;
        let mut resources = declared(&module)?;
        let variables: FxHashSet<Id> = resources.iter().map(|it| it.variable).collect();
        let uses = module.uses(|id| variables.contains(&id));
        let used: FxHashSet<Id> = uses.into_iter().map(|(_, id)| id).collect();
        resources.retain(|it| used.contains(&it.variable));
        Ok(resources)
    };
    let (Ok(old), Ok(mut new)) = (used(original), used(replacement)) else { return Vec::new() };
    new.retain(|new| {
        !old.iter().any(|old| old.is_where(new) && old.kind == new.kind && old.count >= new.count)
    });
    let before = |new: &Resource| old.iter().find(|old| old.is_where(new)).cloned();
    new.iter().map(|new| (new.clone(), before(new))).collect()
}

/// The debug name of each id, and of each member of a struct.
pub(super) fn names<'a>(module: &Module<'a>) -> FxHashMap<(Id, Option<u32>), &'a [u8]> {
    let named = module.preamble().filter_map(|it| match (it.op()?, it.operands()) {
        (Op::Name, &[id, ..]) => Some(((id, None), it.string(1).ok()?.0)),
        (Op::MemberName, &[id, member, ..]) => Some(((id, Some(member)), it.string(2).ok()?.0)),
        _ => None,
    });
    named.filter(|(_, name)| !name.is_empty()).collect()
}

pub(super) fn declared(module: &Module) -> Result<Vec<Resource>> {
    use StorageClass::{StorageBuffer, Uniform, UniformConstant};
    let [sets, bindings] =
        [Decoration::DescriptorSet, Decoration::Binding].map(|it| module.decorations(it));
    let (names, old_buffers) = (names(module), module.decorated_with(Decoration::BufferBlock));
    let mut resources = Vec::new();
    for class in [UniformConstant, Uniform, StorageBuffer] {
        for variable in module.variables(class)? {
            let place = (variable.id, None);
            let (Some(&&[set]), Some(&&[binding])) = (sets.get(&place), bindings.get(&place))
            else {
                continue;
            };
            let element = module.beneath_arrays(variable.pointee)?;
            let kind = match class {
                UniformConstant => opaque_kind(module, element)?,
                Uniform if !old_buffers.contains(&element) => Kind::UniformBuffer,
                _ => Kind::StorageBuffer,
            };
            let count = match module.form(variable.pointee)? {
                Form::Array { length: Some(length), .. } => module.literal(length)?,
                _ => None,
            };
            let name = names.get(&place).or(names.get(&(element, None)));
            resources.push(Resource {
                set,
                binding,
                kind,
                count: count.map_or(1, |count| count.try_into().unwrap_or(u32::MAX)),
                name: name.map(|name| String::from_utf8_lossy(name).into()),
                variable: variable.id,
            });
        }
    }
    Ok(resources)
}

fn opaque_kind(module: &Module, type_id: Id) -> Result<Kind> {
    const STORAGE: u32 = 2;
    let mut declaration = module.definition(type_id)?;
    let is_combined = declaration.is(Op::TypeSampledImage);
    if is_combined {
        declaration = module.definition(declaration.take::<2>()?[1])?;
    }
    Ok(match (declaration.op(), declaration.operands()) {
        (Some(Op::TypeSampler), _) => Kind::Sampler,
        (Some(Op::TypeImage), &[_, _, dim, _, _, _, sampled, ..]) => match Dim::from_u32(dim) {
            Some(Dim::DimSubpassData) => Kind::InputAttachment,
            Some(Dim::DimBuffer) if sampled == STORAGE => Kind::StorageTexels,
            Some(Dim::DimBuffer) => Kind::UniformTexels,
            _ if is_combined => Kind::CombinedImage,
            _ if sampled == STORAGE => Kind::StorageImage,
            _ => Kind::SampledImage,
        },
        _ => Kind::Other,
    })
}
