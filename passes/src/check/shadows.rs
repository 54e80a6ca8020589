//! A value's shadow has its shape, and a tag in place of each scalar.

use rustc_hash::FxHashMap;
use spirv::StorageClass;
use vkmend_spirv::{Builder, Editor, Form, Id, Op, Result, Type, Value};

use super::site::{Fault, Sites, Source};
use super::tags;
use crate::leaves::{Leaf, leaves, parts};

/// Deeper types get no shadow, which bounds the recursion here.
const MAX_DEPTH: u32 = 32;
/// The most scalars that a constant shadow may have.
pub(super) const MAX_CONSTANT: u64 = 1024;

#[derive(Default)]
pub(super) struct Shadows {
    /// A value that is not here is provably clean.
    values: FxHashMap<Id, Id>,
    types: FxHashMap<Id, Option<Id>>,
    /// Types that differ only in layout share a shadow type.
    shapes: FxHashMap<(Op, Vec<u32>), Id>,
    filled: FxHashMap<(Id, u32), Id>,
    /// The constants that have tags, and the variables that may start with one.
    sources: Vec<Id>,
    blames_undef: bool,
}

impl Shadows {
    pub(super) fn new(blames_undef: bool) -> Self {
        Self { blames_undef, ..Self::default() }
    }

    pub(super) fn set(&mut self, value: Id, shadow: Option<Id>) {
        self.values.extend(shadow.map(|shadow| (value, shadow)));
    }

    pub(super) fn add_source(&mut self, id: Id) {
        self.sources.push(id);
    }

    pub(super) fn tagged(&self) -> impl Iterator<Item = Id> {
        self.values.keys().chain(&self.sources).copied()
    }

    /// `None` for what holds an image, a cooperative matrix or the like.
    pub(super) fn type_of(&mut self, editor: &mut Editor, type_id: Id) -> Result<Option<Id>> {
        self.nested_type(editor, type_id, MAX_DEPTH)
    }

    fn nested_type(&mut self, editor: &mut Editor, type_id: Id, depth: u32) -> Result<Option<Id>> {
        if let Some(&known) = self.types.get(&type_id) {
            return Ok(known);
        }
        let module = editor.module;
        let mut part = |editor: &mut Editor, id| match depth {
            0 => Ok(None),
            _ => self.nested_type(editor, id, depth - 1),
        };
        let mut array = |editor: &mut Editor, element, length: Option<u64>| {
            let (element, uint) = (part(editor, element)?, editor.type_id(Type::U32));
            let length = length.and_then(|it| u32::try_from(it).ok()).filter(|&it| it > 0);
            let length = length.map(|it| editor.declare(Op::Constant, &[uint, it]));
            Ok::<_, vkmend_spirv::Error>(
                element.zip(length).map(|it| (Op::TypeArray, vec![it.0, it.1])),
            )
        };
        let shape = match module.form(type_id)? {
            _ if let Some(ty) = module.simple_type(type_id)? => {
                return Ok(Some(editor.type_id(tags::of_type(ty))));
            }
            Form::Pointer { class: StorageClass::PhysicalStorageBuffer, .. } => {
                return Ok(Some(editor.type_id(Type::U32)));
            }
            Form::Matrix { element, count } => array(editor, element, Some(count.into()))?,
            Form::Array { element, length: Some(length) } => {
                array(editor, element, module.literal(length)?)?
            }
            Form::Struct(members @ [_, ..]) => {
                let members: Result<Option<Vec<Id>>> =
                    members.iter().map(|&it| part(editor, it)).collect();
                members?.map(|members| (Op::TypeStruct, members))
            }
            _ => None,
        };
        let shadow = shape.map(|shape| {
            *self
                .shapes
                .entry(shape)
                .or_insert_with_key(|(op, operands)| editor.declare_new(*op, operands))
        });
        self.types.insert(type_id, shadow);
        Ok(shadow)
    }

    /// A constant shadow with `tag` everywhere. `None` if the type has no shadow, or is too large.
    pub(super) fn filled(&mut self, b: &mut Builder, type_id: Id, tag: u32) -> Result<Option<Id>> {
        let module = b.editor.module;
        let Some(ty) = self.type_of(b.editor, type_id)? else { return Ok(None) };
        if tag == 0 {
            return Ok(Some(b.editor.declare(Op::ConstantNull, &[ty])));
        } else if let Some(&known) = self.filled.get(&(type_id, tag)) {
            return Ok(Some(known));
        } else if let Some(simple) = module.simple_type(type_id)? {
            return Ok(Some(b.constant(tags::of_type(simple), tag.into()).id));
        } else if matches!(module.form(type_id)?, Form::Pointer { .. }) {
            return self.filled(b, type_id, 0);
        }
        let is_small = module
            .contents(type_id)?
            .is_some_and(|it| it.scalars.is_some_and(|it| it <= MAX_CONSTANT));
        let Some(parts) = parts(module, type_id, MAX_CONSTANT)?.filter(|_| is_small) else {
            return Ok(None);
        };
        let parts: Result<Option<Vec<Id>>> =
            parts.into_iter().map(|it| self.filled(b, it, tag)).collect();
        let constant = parts?
            .map(|parts| b.editor.declare(Op::ConstantComposite, &[&[ty], &parts[..]].concat()));
        self.filled.extend(constant.map(|it| ((type_id, tag), it)));
        Ok(constant)
    }

    /// `None` if `id` is provably clean. An undefined value is blamed where it is used.
    pub(super) fn of(&mut self, b: &mut Builder, sites: &mut Sites, id: Id) -> Result<Option<Id>> {
        if let Some(&shadow) = self.values.get(&id) {
            return Ok(Some(shadow));
        }
        let shadow = self.of_constant(b, sites, id)?;
        self.sources.extend(shadow.map(|_| id));
        Ok(shadow)
    }

    fn of_constant(&mut self, b: &mut Builder, sites: &mut Sites, id: Id) -> Result<Option<Id>> {
        let module = b.editor.module;
        let Some(definition) = module.find(id)? else { return Ok(None) };
        match (definition.op(), definition.operands()) {
            (Some(Op::Undef), &[type_id, _]) if self.blames_undef => {
                let site = sites.named(
                    Fault::Uninitialized,
                    "OpUndef".into(),
                    Some(id),
                    Source::Local,
                    &[],
                );
                self.filled(b, type_id, tags::SPOILT | site)
            }
            (Some(Op::Constant), &[type_id, _, .., high]) => {
                let (bits, infinity) = match module.simple_type(type_id)?.filter(|ty| ty.is_float())
                {
                    Some(Type { bits: 16, .. }) => (high & 0x7fff, 0x7c00),
                    Some(Type { bits: 32, .. }) => (high & 0x7fff_ffff, 0x7f80_0000),
                    Some(_) => (high & 0x7fff_ffff, 0x7ff0_0000),
                    None => return Ok(None),
                };
                let class = if bits == infinity { tags::INFINITE } else { tags::NAN };
                Ok((bits >= infinity).then(|| b.constant(Type::U32, class.into()).id))
            }
            (Some(Op::ConstantComposite), &[type_id, _, ref parts @ ..]) => {
                let Some(ty) = self.type_of(b.editor, type_id)? else { return Ok(None) };
                // A part that is defined later could lead back here.
                if parts.iter().any(|&it| {
                    module
                        .find(it)
                        .is_ok_and(|it| it.is_none_or(|it| it.offset >= definition.offset))
                }) {
                    return Ok(None);
                }
                let Some(parts) = self.of_all(b, sites, parts)? else { return Ok(None) };
                Ok(Some(b.editor.declare(Op::ConstantComposite, &[&[ty], &parts[..]].concat())))
            }
            _ => Ok(None),
        }
    }

    /// A shadow for each of `ids`. `None` if they are all provably clean, or one cannot have any.
    pub(super) fn of_all(
        &mut self,
        b: &mut Builder,
        sites: &mut Sites,
        ids: &[Id],
    ) -> Result<Option<Vec<Id>>> {
        let shadows = ids.iter().map(|&id| self.of(b, sites, id)).collect::<Result<Vec<_>>>()?;
        if shadows.iter().all(Option::is_none) {
            return Ok(None);
        }
        ids.iter().zip(shadows).map(|(&id, shadow)| self.or_clean(b, id, shadow)).collect()
    }

    pub(super) fn or_clean(
        &mut self,
        b: &mut Builder,
        id: Id,
        shadow: Option<Id>,
    ) -> Result<Option<Id>> {
        match shadow {
            None => self.filled(b, b.editor.module.type_id_of(id)?, 0),
            some => Ok(some),
        }
    }

    /// `shadow`, with what `change` makes of each leaf's tag.
    pub(super) fn map(
        &mut self,
        b: &mut Builder,
        type_id: Id,
        mut shadow: Option<Id>,
        mut change: impl FnMut(&mut Builder, &Leaf, Option<Value>) -> Result<Option<Value>>,
    ) -> Result<Option<Id>> {
        let Some(ty) = self.type_of(b.editor, type_id)? else { return Ok(None) };
        let before = shadow;
        for leaf in leaves(b.editor.module, type_id)?.unwrap_or_default() {
            let old = before.map(|it| leaf.tag(b, it));
            let Some(new) = change(b, &leaf, old)?.filter(|&new| Some(new) != old) else {
                continue;
            };
            let new = b.splat(new, leaf.ty.lanes);
            if leaf.path.is_empty() {
                return Ok(Some(new.id));
            }
            let whole = shadow.unwrap_or_else(|| b.editor.declare(Op::ConstantNull, &[ty]));
            shadow = Some(b.emit_id(
                Op::CompositeInsert,
                ty,
                &[&[new.id, whole], &leaf.path[..]].concat(),
            ));
        }
        Ok(shadow)
    }
}
