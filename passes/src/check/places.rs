//! What each pointer leads to: its variable, that variable's shadow, and whether it strays.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Capability, Decoration, Scope, StorageClass};
use vkmend_spirv::{
    Builder, Chain, Form, Id, Instruction, Length, Module, Op, Pointer, Result, Stage, Type, Value,
};

use super::checker::{Bounded, Checker, Overrun, arguments};
use super::site::{Fault, Reach, Source};
use super::tags;
use crate::outlet::word;

#[derive(Clone)]
pub(super) struct Place {
    /// The variable, or else the pointer that the chains began with.
    pub(super) root: Id,
    pub(super) class: StorageClass,
    /// From the root, each within its bounds.
    pub(super) path: Vec<Value>,
    /// The same, as the module has them.
    pub(super) given: Vec<Id>,
    /// Whether the path may differ between invocations.
    pub(super) varies: bool,
    pub(super) shadow: Option<Pointer>,
    pub(super) overrun: Option<Overrun>,
    /// The worst tag of the indices.
    pub(super) doubt: Option<Value>,
}

impl Place {
    pub(super) fn source(&self) -> Source {
        match self.class {
            StorageClass::Input => Source::Input,
            StorageClass::Function | StorageClass::Private | StorageClass::Output => Source::Local,
            StorageClass::Workgroup => Source::Shared(self.root),
            StorageClass::UniformConstant => Source::Descriptors,
            _ => Source::Memory,
        }
    }
}

impl Checker<'_> {
    /// `index`, or 0 where it is not below `length`.
    pub(super) fn bound(
        &mut self,
        b: &mut Builder,
        index: Value,
        length: Value,
        overrun: &mut Option<Overrun>,
    ) -> Result<Value> {
        if !self.wants(Fault::Index) {
            return Ok(index);
        }
        let wide = b.sconvert(index, Type { bits: index.ty.bits.max(32), ..index.ty });
        let end = b.uconvert(length, wide.ty);
        let is_outside = b.uge(wide, end);
        let mut happens = is_outside;
        // A spoilt index is a finding already.
        if let Some(tag) = self.tag(b, index)? {
            let is_sound = b.ult(tag, tags::BAD);
            happens = b.both(happens, is_sound);
        }
        let mut new = Overrun { happens, index: b.sconvert(wide, Type::I32), length };
        if let Some(old) = *overrun {
            new.index = b.select(old.happens, old.index, new.index);
            new.length = b.select(old.happens, old.length, new.length);
            new.happens = b.either(old.happens, happens);
        }
        *overrun = Some(new);
        Ok(b.except(index, is_outside, 0))
    }

    /// For what is read from outside an array. It matters only if it is used. The first
    /// access by these indices takes the blame for all.
    pub(super) fn overrun_tag(
        &mut self,
        b: &mut Builder,
        overrun: Overrun,
        source: Source,
    ) -> Result<Value> {
        let known = self.overruns.get(&overrun.happens.id);
        if let Some(&(tag, _)) = known.filter(|it| self.flow.dominates(it.1, self.block)) {
            return Ok(tag);
        }
        let site = self.sites.here(Fault::Index, source, &[Type::I32, Type::U32]);
        self.ledger.born(b, site, overrun.happens, &[overrun.index, overrun.length], false)?;
        let tag = tags::when(b, overrun.happens, tags::SPOILT | site);
        self.overruns.insert(overrun.happens.id, (tag, self.block));
        Ok(tag)
    }

    pub(super) fn overrun_fault(
        &mut self,
        b: &mut Builder,
        overrun: Overrun,
        source: Source,
    ) -> Result<()> {
        let tag = self.overrun_tag(b, overrun, source)?;
        self.let_escape(b, Reach::Itself, Some(tag))
    }
}

pub(super) struct Places {
    /// By variable.
    pub(super) shadows: FxHashMap<Id, Pointer>,
    chains: FxHashMap<Id, Place>,
    /// By pointer, image or sampler that is not marked NonUniform: the varying index that selected it.
    unmarked: FxHashMap<Id, Value>,
    marked: FxHashSet<Id>,
    /// The chains that select a descriptor.
    selections: FxHashSet<Id>,
}

impl Places {
    pub(super) fn new(module: &Module) -> Result<Self> {
        let selections = module.all_selections()?.iter().map(|it| it.pointer).collect();
        let (shadows, chains, unmarked) = Default::default();
        Ok(Self {
            shadows,
            chains,
            unmarked,
            marked: module.decorated_with(Decoration::NonUniform),
            selections,
        })
    }

    /// `None` if `id` is no pointer.
    pub(super) fn of(&self, module: &Module, id: Id) -> Result<Option<Place>> {
        let shadow = self.shadows.get(&id).copied();
        let is_variable = module.definition(id)?.is_variable();
        let whole = |class| Place {
            root: id,
            class,
            path: Vec::new(),
            given: Vec::new(),
            varies: !is_variable,
            shadow,
            overrun: None,
            doubt: None,
        };
        Ok(self.chains.get(&id).cloned().or(module.storage_class(id)?.map(whole)))
    }

    pub(super) fn chain(
        &mut self,
        b: &mut Builder,
        c: &mut Checker,
        instruction: Instruction,
        chain: Chain,
    ) -> Result<()> {
        let (module, mut operands) = (b.editor.module, instruction.operands().to_vec());
        let (result, first) = (instruction.take::<2>()?[1], operands.len() - chain.indices.len());
        let is_plain = instruction.is(Op::AccessChain) || instruction.is(Op::InBoundsAccessChain);
        let Some(mut place) = self.of(module, chain.base)?.filter(|_| is_plain) else {
            c.leave_out(
                &[Fault::Index, Fault::Race, Fault::NonUniform],
                "accesses through untyped pointers or pointer arithmetic",
            );
            b.like(instruction, &operands);
            return Ok(());
        };
        let (mut ty, depth) = (chain.base_type(module)?, place.path.len());
        let selects = self.selections.contains(&result);
        for (step, &id) in chain.indices.iter().enumerate() {
            let (mut index, form) = (module.int(id)?, module.form(ty.unwrap_or_default())?);
            let tag = c.tag(b, index)?;
            place.doubt = c.merge(b, place.doubt, tag);
            place.given.push(id);
            let key = (place.root, place.given.clone());
            if let Some(known) =
                c.bounded.get(&key).filter(|it| c.flow.dominates(it.block, c.block))
            {
                (index, place.overrun) = (known.index, known.overrun);
            } else if let Some(length) =
                self.length(b, c, &place, form, index, selects && step == 0)?
            {
                index = c.bound(b, index, length, &mut place.overrun)?;
                if index.id != id && self.marked.contains(&id) {
                    b.editor.decorate(index.id, Decoration::NonUniform, &[]);
                }
                c.bounded.insert(key, Bounded { block: c.block, index, overrun: place.overrun });
            }
            ty =
                form.part(if matches!(form, Form::Struct(_)) { module.literal(id)? } else { None });
            operands[first + step] = index.id;
            place.path.push(index);
            place.varies |= c.uniformity.value_varies(id);
        }
        b.like(instruction, &operands);

        if let Some(whole) = place.shadow {
            let pointee = c.shadows.type_of(b.editor, ty.unwrap_or_default())?.unwrap_or_default();
            let ty = b.editor.declare(Op::TypePointer, &[whole.class as u32, pointee]);
            let operands = Vec::from_iter(
                [whole.id].into_iter().chain(place.path[depth..].iter().map(|it| it.id)),
            );
            place.shadow =
                Some(Pointer { id: b.emit_id(Op::AccessChain, ty, &operands), pointee, ..whole });
        }
        let varying = chain
            .indices
            .first()
            .filter(|&&id| selects && c.uniformity.value_varies(id) && !self.marked.contains(&id));
        let varying = varying
            .map(|&id| module.int(id))
            .transpose()?
            .or(self.unmarked.get(&chain.base).copied());
        self.unmarked.extend(
            varying.filter(|_| !self.marked.contains(&result)).map(|index| (result, index)),
        );
        self.chains.insert(result, place);
        Ok(())
    }

    /// What `index` must stay below, unless it plainly does, or may go past it.
    fn length(
        &self,
        b: &mut Builder,
        c: &mut Checker,
        place: &Place,
        form: Form,
        index: Value,
        selects: bool,
    ) -> Result<Option<Value>> {
        use StorageClass::*;
        let module = b.editor.module;
        let may_overrun = match place.class {
            Uniform | StorageBuffer => c.check.is_robust && !selects,
            // Their index must be the invocation's own, as it stands.
            Output => c.entry.stage == Stage::TessellationControl,
            _ => false,
        };
        if may_overrun || !c.wants(Fault::Index) {
            return Ok(None);
        }
        let known = match (Length::of(module, form)?, form) {
            (Some(Length::Specialized(length)), _) => {
                return Ok(Some(b.uconvert(length, Type::U32)));
            }
            (Some(Length::Known(length)), _) => Some(length),
            (None, Form::Array { .. }) if selects => descriptor_count(b, place.root)?,
            (None, Form::Array { .. }) if place.class != PhysicalStorageBuffer => {
                return self.bound_range(b, place);
            }
            (None, Form::Array { .. }) => None,
            _ => return Ok(None),
        };
        let Some(length) = known else {
            let what = if selects {
                "an array of descriptors whose length is not known"
            } else {
                "buffers that are reached by their address"
            };
            c.leave_out(&[Fault::Index], what);
            return Ok(None);
        };
        Ok((c.ranges.greatest(index, c.block) >= length).then(|| word(b, length as u32)))
    }

    /// The length of the array that ends a storage buffer.
    fn bound_range(&self, b: &mut Builder, place: &Place) -> Result<Option<Value>> {
        let module = b.editor.module;
        let (Some(mut block), Some((member, selection))) =
            (module.pointer(place.root)?, place.path.split_last())
        else {
            return Ok(None);
        };
        if let &[index] = selection {
            block = b.part(block, index, module.beneath_arrays(block.pointee)?);
            if !self.marked.is_empty() {
                b.editor.decorate(block.id, Decoration::NonUniform, &[]);
            }
        }
        Ok(module
            .literal(member.id)?
            .map(|member| b.emit(Op::ArrayLength, Type::U32, &[block.id, member as u32])))
    }

    /// Follows a descriptor from its index to where it is used, and there compares that index.
    pub(super) fn follow(
        &mut self,
        b: &mut Builder,
        c: &mut Checker,
        instruction: Instruction,
    ) -> Result<()> {
        let module = b.editor.module;
        if let (Some(Op::CopyObject), &[_, copy, source]) =
            (instruction.op(), instruction.operands())
        {
            self.chains.extend(self.of(module, source)?.map(|place| (copy, place)));
        }
        if self.unmarked.is_empty()
            || !c.wants(Fault::NonUniform)
            || instruction.result().is_some_and(|it| self.marked.contains(&it))
        {
            return Ok(());
        }
        let Some(index) =
            arguments(module, instruction)?.iter().find_map(|id| self.unmarked.get(id).copied())
        else {
            return Ok(());
        };
        if let Some(result) = instruction.result().filter(|&it| module.is_resource(it) == Ok(true))
        {
            self.unmarked.insert(result, index);
        } else if c.check.has_votes {
            c.least_minor = 3;
            b.editor.require(Capability::GroupNonUniformVote);
            let (scope, index) = (word(b, Scope::Subgroup as u32), b.sconvert(index, Type::I32));
            let agrees = b.emit(Op::GroupNonUniformAllEqual, Type::BOOL, &[scope.id, index.id]);
            let (site, differs) =
                (c.sites.here(Fault::NonUniform, Source::Descriptors, &[Type::I32]), b.not(agrees));
            c.ledger.fault(b, site, differs, &[index])?;
        } else {
            c.leave_out(&[Fault::NonUniform], "the device has no subgroup votes in this stage");
        }
        Ok(())
    }
}

fn descriptor_count(b: &Builder, variable: Id) -> Result<Option<u64>> {
    let number = |decoration| {
        b.editor.module.decorations(decoration).get(&(variable, None))?.first().copied()
    };
    let (set, binding) = (number(Decoration::DescriptorSet), number(Decoration::Binding));
    let mut bindings = b.editor.pipeline()?.bindings.iter();
    Ok(bindings
        .find(|it| (Some(it.set), Some(it.binding)) == (set, binding))
        .map(|it| it.count.into()))
}
