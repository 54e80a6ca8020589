//! Loads, stores and atomics. A variable that only this shader can see has a shadow variable, through
//! which tags pass. Any other memory is where they are born, and where they escape.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{LoopControl, StorageClass};
use vkmend_spirv::{
    Builder, Editor, Form, Glsl, Id, Instruction, Module, Op, Pointer, Result, Stage, Value,
};

use super::checker::{Checker, arguments};
use super::places::{Place, Places};
use super::races::{Races, Touch};
use super::site::{Fault, Reach, Source};
use super::tags::{SPOILT, UNWRITTEN};
use super::workgroup::{self, Workgroup};
use super::written;
use crate::outlet::word;

/// An array of more scalars is cleared by a loop. Drivers take long over a large constant.
const LONG: u64 = 64;

pub(super) struct Accesses {
    pub(super) places: Places,
    races: Option<Races>,
    /// The loads that read nothing unwritten, or only serve to write some lanes of a vector back.
    blameless: FxHashSet<Id>,
    /// The variables that need no shadow, since no tag reaches them.
    clean: FxHashSet<Id>,
    /// By a read-only variable and indices: the shadow of what was loaded, and in which block.
    fixed: FxHashMap<(Id, Vec<Id>), (Option<Id>, usize)>,
}

impl Accesses {
    pub(super) fn new(
        editor: &mut Editor,
        c: &mut Checker,
        workgroup: &mut Workgroup,
    ) -> Result<Self> {
        let (places, partial) = (Places::new(editor.module)?, partial_writes(editor.module, c)?);
        let mut blameless = written::sure_loads(c.flow, &partial.iter().map(|it| it[1]).collect())?;
        blameless.extend(partial.iter().map(|it| it[0]));
        Ok(Self {
            places,
            races: Races::new(editor, c, workgroup)?,
            blameless,
            clean: FxHashSet::default(),
            fixed: FxHashMap::default(),
        })
    }

    /// Gives the variables their shadows, first thing in the entry point.
    pub(super) fn start(
        &mut self,
        b: &mut Builder,
        c: &mut Checker,
        workgroup: &mut Workgroup,
    ) -> Result<()> {
        let module = b.editor.module;
        let (mut used, mut escaped) = (FxHashSet::default(), FxHashSet::default());
        for instruction in c.code()?.filter(|&it| !module.is_non_semantic(it)) {
            for id in arguments(module, instruction)? {
                if module.storage_class(id)?.is_some() {
                    let root = module.base(id)?;
                    used.insert(root);
                    escaped.extend((!is_understood(module, instruction, id)).then_some(root));
                }
            }
        }
        let follows_values = [Fault::Nan, Fault::Undefined, Fault::Uninitialized, Fault::Index]
            .map(|it| c.wants(it));
        for variable in module
            .declarations()
            .chain(c.code()?)
            .filter(|it| it.is(Op::Variable) && follows_values.contains(&true))
        {
            let ([_, id, _], initializer) = variable.split()?;
            let Some(pointer) = module.pointer(id)? else { continue };
            let is_own = match pointer.class {
                StorageClass::Function | StorageClass::Private | StorageClass::Workgroup => {
                    used.contains(&id)
                }
                StorageClass::Output => {
                    c.entry.interface.contains(&id)
                        && !matches!(c.entry.stage, Stage::TessellationControl | Stage::Mesh)
                }
                _ => false,
            };
            if c.is_tagged(id) == Some(false) && is_private(pointer.class) && !escaped.contains(&id)
            {
                self.clean.insert(id);
            }
            if !is_own
                || self.clean.contains(&id)
                || c.shadows.type_of(b.editor, pointer.pointee)?.is_none()
            {
                continue;
            }
            let shadow = match escaped.contains(&id) {
                true => Err("a variable that other instructions than loads and stores use"),
                false => shadow_variable(b, c, workgroup, pointer, initializer.first().copied())?,
            };
            match shadow {
                Ok(shadow) => _ = self.places.shadows.insert(id, shadow),
                Err(what) => c.leave_out(&[Fault::Undefined, Fault::Uninitialized], what),
            }
        }
        workgroup.clear(b, c, |b| self.races.iter().for_each(|it| it.draw_ticket(b, c.table)))?;
        self.races.iter_mut().try_for_each(|it| it.start(b, c, workgroup))
    }

    pub(super) fn pass_barrier(&self, b: &mut Builder) {
        self.races.iter().for_each(|it| it.pass_barrier(b));
    }

    /// Returns whether `instruction` is an access. It has then been emitted.
    pub(super) fn access(
        &mut self,
        b: &mut Builder,
        c: &mut Checker,
        instruction: Instruction,
    ) -> Result<bool> {
        let module = b.editor.module;
        if let Some(pointer) = second_result(module, instruction)
            && let Some(shadow) = self.places.of(module, pointer)?.and_then(|it| it.shadow)
        {
            let clean = b.editor.declare(Op::ConstantNull, &[shadow.pointee]);
            b.store(shadow, clean);
        }
        let Some((touch, pointer)) = Touch::of(instruction) else { return Ok(false) };
        let Some(place) = self.places.of(module, pointer)? else { return Ok(false) };
        c.let_escape(b, Reach::Address, place.doubt)?;
        self.places.follow(b, c, instruction)?;
        if let Some(races) = self.races.as_ref().filter(|_| !is_unanimous(c, instruction, &place)) {
            let written = instruction.operands().get(1).copied().filter(|_| touch == Touch::Write);
            races.touch(b, c, touch, (pointer, written), &place)?;
        }
        let has_value = touch == Touch::Read
            && c.shadows.type_of(b.editor, instruction.operands()[0])?.is_some();
        if let Some(overrun) = place.overrun.filter(|_| !has_value) {
            c.overrun_fault(b, overrun, place.source())?;
        }
        match (touch, instruction.operands()) {
            (Touch::Read, &[type_id, result, ..]) => {
                b.like(instruction, instruction.operands());
                self.load(b, c, &place, type_id, result)?;
            }
            (Touch::Write, &[_, value, ..]) => store(b, c, &place, instruction, value)?,
            _ => self.atomic(b, c, &place, instruction)?,
        }
        Ok(true)
    }

    fn load(
        &mut self,
        b: &mut Builder,
        c: &mut Checker,
        place: &Place,
        type_id: Id,
        result: Id,
    ) -> Result<()> {
        if c.shadows.type_of(b.editor, type_id)?.is_none() {
            return Ok(());
        }
        let mut shadow = match place.shadow.map(|it| b.load(it)) {
            Some(held) if self.blameless.contains(&result) || !c.wants(Fault::Uninitialized) => {
                (c.is_tagged(result).is_some() || !is_private(place.class)).then_some(held)
            }
            None if self.clean.contains(&place.root) => None,
            Some(held) => {
                c.shadows.add_source(place.root);
                let site = c.sites.here(Fault::Uninitialized, place.source(), &[]);
                c.shadows.map(b, type_id, Some(held), |b, _, tag| {
                    Ok(tag.map(|tag| {
                        let is_unwritten = b.uge(tag, UNWRITTEN);
                        b.except(tag, is_unwritten, SPOILT | site)
                    }))
                })?
            }
            None => {
                c.loads.insert(result, (c.sites.at, place.source()));
                self.arrive(b, c, place, type_id, result)?
            }
        };
        if let Some(overrun) = place.overrun {
            let born = c.overrun_tag(b, overrun, place.source())?;
            shadow = c.shadows.map(b, type_id, shadow, |b, leaf, tag| {
                let born = b.splat(born, leaf.ty.lanes);
                Ok(Some(tag.map_or(born, |tag| b.select(overrun.happens, born, tag))))
            })?;
        }
        c.shadows.set(result, shadow);
        Ok(())
    }

    /// What cannot change is tested once, and its first load takes the blame.
    fn arrive(
        &mut self,
        b: &mut Builder,
        c: &mut Checker,
        place: &Place,
        type_id: Id,
        result: Id,
    ) -> Result<Option<Id>> {
        let key = (place.root, place.given.clone());
        if let Some(&(shadow, _)) =
            self.fixed.get(&key).filter(|it| c.flow.dominates(it.1, c.block))
        {
            return Ok(shadow);
        }
        let shadow = c.arrive(b, type_id, result, None, place.source())?;
        if matches!(place.class, StorageClass::Input | StorageClass::PushConstant)
            || place.class == StorageClass::Uniform && !c.uniformity.value_varies(place.root)
        {
            self.fixed.insert(key, (shadow, c.block));
        }
        Ok(shadow)
    }

    /// One that only changes a value leaves its tag, so a counter that nothing cleared stays unwritten.
    fn atomic(
        &mut self,
        b: &mut Builder,
        c: &mut Checker,
        place: &Place,
        instruction: Instruction,
    ) -> Result<()> {
        b.like(instruction, instruction.operands());
        if let (Some(result), &[type_id, ..]) = (instruction.result(), instruction.operands()) {
            self.load(b, c, &Place { overrun: None, ..place.clone() }, type_id, result)?;
        }
        for id in arguments(b.editor.module, instruction)?.into_iter().skip(1) {
            c.escape(b, Reach::Store, id)?;
        }
        if let Some(shadow) = place
            .shadow
            .filter(|_| instruction.is(Op::AtomicStore) || instruction.is(Op::AtomicExchange))
        {
            let clean = word(b, 0);
            b.store(shadow, clean.id);
        }
        Ok(())
    }
}

fn is_private(class: StorageClass) -> bool {
    matches!(class, StorageClass::Function | StorageClass::Private)
}

/// Whether every invocation stores one value in one place, in which no order can show.
fn is_unanimous(c: &Checker, store: Instruction, place: &Place) -> bool {
    let is_all =
        c.flow.bodies.block_at(store.offset).is_some_and(|it| !c.uniformity.control_varies(it));
    let value = store.operands().get(1).filter(|_| store.is(Op::Store));
    is_all && !place.varies && value.is_some_and(|&it| !c.uniformity.value_varies(it))
}

fn store(
    b: &mut Builder,
    c: &mut Checker,
    place: &Place,
    instruction: Instruction,
    value: Id,
) -> Result<()> {
    use StorageClass::*;
    let reach = match place.class {
        Workgroup => Some(Reach::Others),
        Function | Private => None,
        Output => place.shadow.is_none().then_some(Reach::Output(None)),
        _ => Some(Reach::Store),
    };
    if let Some(reach) = reach.filter(|&it| it != Reach::Others || place.shadow.is_some()) {
        c.escape(b, reach, value)?;
    }
    let shadow = c.shadow(b, value)?;
    let shadow = place.shadow.zip(c.shadows.or_clean(b, value, shadow)?);
    let write = |b: &mut Builder| {
        b.like(instruction, instruction.operands());
        shadow.into_iter().for_each(|(place, shadow)| b.store(place, shadow));
    };
    match place.overrun.map(|it| b.not(it.happens)) {
        Some(is_inside) => b.if_(is_inside, write),
        None => write(b),
    }
    Ok(())
}

/// Adds it, or says what has none.
fn shadow_variable(
    b: &mut Builder,
    c: &mut Checker,
    workgroup: &mut Workgroup,
    variable: Pointer,
    initializer: Option<Id>,
) -> Result<Result<Pointer, &'static str>> {
    let (module, whole) = (b.editor.module, variable.pointee);
    let source = if variable.class == StorageClass::Workgroup {
        Source::Shared(variable.id)
    } else {
        Source::Local
    };
    let tag = match initializer.is_none() && c.wants(Fault::Uninitialized) {
        true => {
            UNWRITTEN | SPOILT | c.sites.at_definition(Fault::Uninitialized, variable.id, source)?
        }
        false => 0,
    };
    let is_long = module.contents(whole)?.is_some_and(|it| it.scalars.is_none_or(|it| it > LONG));
    let array = match module.form(whole)? {
        Form::Array { element, length: Some(length) } if is_long || source != Source::Local => {
            module.literal(length)?.map(|it| (it as u32, element))
        }
        _ => None,
    };
    let given = initializer.map(|id| c.shadow(b, id)).transpose()?.flatten();
    given.into_iter().for_each(|_| c.shadows.add_source(variable.id));
    let array = array.filter(|_| given.is_none());
    let part = array.map_or(whole, |it| it.1);
    let types = c.shadows.type_of(b.editor, whole)?.zip(c.shadows.type_of(b.editor, part)?);
    let Some(((ty, part_ty), constant)) = types.zip(given.or(c.shadows.filled(b, part, tag)?))
    else {
        return Ok(Err("a struct or a row of over 1,024 scalars"));
    };
    let elements = array.map(|(count, _)| (count, part_ty));
    if source != Source::Local {
        let bytes = workgroup::bytes(module, whole, 4)?.unwrap_or(u64::MAX >> 1);
        let shadow = workgroup.take(b.editor, c, ty, bytes, elements, constant);
        return Ok(shadow.ok_or("workgroup memory, since the device has no room for its shadow"));
    }
    let bodies = c.flow.bodies;
    let (class, id) = (StorageClass::Function, b.editor.fresh_id());
    let pointer = b.editor.declare(Op::TypePointer, &[class as u32, ty]);
    b.editor.add_local(
        &bodies.functions[bodies.function(c.entry.function)?],
        Op::Variable,
        &[&[pointer, id, class as u32]],
    )?;
    let shadow = Pointer { id, class, pointee: ty, untyped: None };
    match elements {
        Some((count, element)) => {
            let range: [Value; 3] = [0, count, 1].map(|it| word(b, it));
            b.loop_(range, LoopControl::NONE, |b, index| {
                let part = b.part(shadow, index, element);
                b.store(part, constant);
            });
        }
        None => b.store(shadow, constant),
    }
    Ok(Ok(shadow))
}

/// The pointer through which `Modf` or `Frexp` gives its second result.
fn second_result(module: &Module, instruction: Instruction) -> Option<Id> {
    let operation = module.operation(instruction)?;
    let has_one = [Glsl::Modf.into(), Glsl::Frexp.into()].contains(&operation.operator);
    operation.arguments.get(1).copied().filter(|_| has_one)
}

/// Whether a shadow can follow what `instruction` does with `pointer`.
fn is_understood(module: &Module, instruction: Instruction, pointer: Id) -> bool {
    matches!(instruction.op(), Some(Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject))
        || Touch::of(instruction).is_some_and(|it| it.1 == pointer)
        || second_result(module, instruction) == Some(pointer)
}

/// Front ends write `v.xy = a` as a load of `v`, a shuffle and a store. That load reads nothing.
/// Gives each such load, and what is stored.
fn partial_writes(module: &Module, c: &Checker) -> Result<Vec<[Id; 2]>> {
    let (mut uses, mut candidates) = (FxHashMap::<Id, u32>::default(), Vec::new());
    for instruction in c.code()? {
        module.each_possible_use(instruction, |_, id| *uses.entry(id).or_default() += 1);
        if let (Some(Op::Store), &[pointer, value, ..]) = (instruction.op(), instruction.operands())
            && let Some(made) = module
                .find(value)?
                .filter(|it| it.is(Op::VectorShuffle) || it.is(Op::CompositeInsert))
        {
            let is_old = |&&id: &&Id| {
                module
                    .find(id)
                    .is_ok_and(|it| it.and_then(Touch::of) == Some((Touch::Read, pointer)))
            };
            candidates.extend(
                made.operands().iter().skip(2).take(2).filter(is_old).map(|&old| [old, value]),
            );
        }
    }
    Ok(candidates.into_iter().filter(|ids| ids.iter().all(|id| uses.get(id) == Some(&1))).collect())
}
