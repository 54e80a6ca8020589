//! What all parts of the instrumentation share.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Scope;
use vkmend_spirv::{
    Builder, Editor, Entry, Error, Flow, Glsl, Id, Instruction, Module, Op, Result, Stage, Type,
    Uniformity, Value,
};

use super::ledger::Ledger;
use super::shadows::{Shadows, leaves};
use super::site::{Fault, Reach, Sites, Source};
use super::table::{self, Memory};
use super::{Check, Checked, tags};

/// The most sums and products in a shader that is not long.
const SHORT: usize = 48;

pub(super) struct Checker<'a> {
    pub(super) check: &'a Check<'a>,
    pub(super) entry: Entry<'a>,
    pub(super) flow: &'a Flow<'a>,
    pub(super) uniformity: Uniformity,
    pub(super) table: Memory,
    pub(super) sites: Sites<'a>,
    pub(super) shadows: Shadows,
    pub(super) ledger: Ledger,
    /// By the result of a load: where it stands in the original, and what it reads.
    pub(super) loads: FxHashMap<Id, (usize, Source)>,
    /// Otherwise no integer can hold the bits of a NaN that has a tag.
    pub(super) casts_floats: bool,
    /// Otherwise no tag is [`tags::DOUBTFUL`].
    pub(super) has_doubts: bool,
    /// The floats whose tags are at least [`tags::FINITE`].
    pub(super) floored: FxHashSet<Id>,
    pub(super) keeps_all_operands: bool,
    pub(super) least_minor: u32,
    unchecked: BTreeSet<String>,
}

impl<'a> Checker<'a> {
    pub(super) fn new(
        editor: &mut Editor,
        flow: &'a Flow<'a>,
        original: &'a Module<'a>,
        check: &'a Check,
    ) -> Result<Self> {
        use Stage::*;
        let module = flow.module;
        let entry = match module.entries()?[..] {
            [entry] => entry,
            _ => {
                return Err(Error::unsupported(
                    "it is not known which of its entry points is used",
                ));
            }
        };
        if !matches!(
            entry.stage,
            Compute
                | Vertex
                | TessellationControl
                | TessellationEvaluation
                | Geometry
                | Fragment
                | Task
                | Mesh
        ) {
            return Err(Error::unsupported(format!("it is a {} shader", entry.stage)));
        }
        table::allow_addresses(editor)?;
        let table = Memory::declare(editor, check.table, Type::U32);
        let is_float =
            |id| module.simple_value(id).is_ok_and(|it| it.is_some_and(|it| it.ty.is_float()));
        let casts = |it: Instruction| {
            it.is(Op::Bitcast) && it.operands().get(2).is_some_and(|&id| is_float(id))
        };
        let is_smoothstep = |it: Instruction| {
            module.operation(it).is_some_and(|it| it.operator == Glsl::SmoothStep.into())
        };
        let is_common = |it: &Instruction| {
            module.operation(*it).is_some_and(|it| tags::is_sum_or_product(it.operator))
        };
        Ok(Self {
            check,
            entry,
            flow,
            uniformity: Uniformity::of(flow)?,
            table,
            sites: Sites::new(original),
            shadows: Shadows::new(check.faults.has(Fault::Uninitialized)),
            ledger: Ledger::new(editor, entry, table, check.variant)?,
            loads: FxHashMap::default(),
            casts_floats: module.functions().any(casts),
            has_doubts: module.functions().any(is_smoothstep),
            floored: FxHashSet::default(),
            keeps_all_operands: check.keeps_all_operands
                || module.functions().filter(is_common).nth(SHORT).is_none(),
            least_minor: 0,
            unchecked: BTreeSet::new(),
        })
    }

    pub(super) fn finish(self, editor: &mut Editor) -> Result<Checked> {
        let sites = self.sites.finish()?;
        let mut code = editor.finish()?.ok_or_else(|| Error::unsupported("it is empty"))?.code;
        code[1] = code[1].max(1 << 16 | self.least_minor << 8);
        Ok(Checked { code, sites, unchecked: self.unchecked.into_iter().collect() })
    }

    pub(super) fn wants(&self, fault: Fault) -> bool {
        self.check.faults.has(fault)
    }

    /// Says that `faults` are not looked for in `what`.
    pub(super) fn leave_out(&mut self, faults: &[Fault], what: &str) {
        let wanted =
            Vec::from_iter(faults.iter().filter(|&&it| self.wants(it)).map(Fault::to_string));
        if !wanted.is_empty() {
            self.unchecked.insert(format!("{}: {what}", wanted.join(", ")));
        }
    }

    pub(super) fn shadow(&mut self, b: &mut Builder, id: Id) -> Result<Option<Id>> {
        self.shadows.of(b, &mut self.sites, id)
    }

    /// The tags of a scalar or a vector.
    pub(super) fn tag(&mut self, b: &mut Builder, value: Value) -> Result<Option<Value>> {
        Ok(self.shadow(b, value.id)?.map(|id| Value { id, ty: tags::of_type(value.ty) }))
    }

    /// Those of each scalar and vector in any value.
    pub(super) fn tags(&mut self, b: &mut Builder, id: Id) -> Result<Vec<Value>> {
        let module = b.editor.module;
        let Some(shadow) = self.shadow(b, id)? else { return Ok(Vec::new()) };
        let Some(leaves) = leaves(module, module.type_id_of(id)?)? else {
            self.leave_out(&VALUE_FAULTS, "a value of over 64 vectors is used whole");
            return Ok(Vec::new());
        };
        Ok(leaves.iter().map(|leaf| leaf.tag(b, shadow)).collect())
    }

    /// One tag for all of `ids`.
    pub(super) fn worst(&mut self, b: &mut Builder, ids: &[Id]) -> Result<Option<Value>> {
        let mut worst = None;
        for &id in ids {
            for tag in self.tags(b, id)? {
                let tag = tags::worst(b, tag);
                worst = tags::merge(b, worst, Some(tag));
            }
        }
        Ok(worst)
    }

    pub(super) fn escape(&mut self, b: &mut Builder, reach: Reach, id: Id) -> Result<()> {
        self.tags(b, id)?.into_iter().try_for_each(|tag| self.ledger.escape(b, reach, Some(tag)))
    }

    /// The instructions of the entry point.
    pub(super) fn code(&self) -> Result<impl Iterator<Item = Instruction<'a>> + use<'a>> {
        let bodies = self.flow.bodies;
        Ok(self
            .flow
            .module
            .within(bodies.functions[bodies.function(self.entry.function)?].words.clone()))
    }
}

pub(super) const VALUE_FAULTS: [Fault; 3] = [Fault::Nan, Fault::Undefined, Fault::Uninitialized];

/// The values among an instruction's operands.
pub(super) fn arguments(module: &Module, instruction: Instruction) -> Result<Vec<Id>> {
    let mut ids = Vec::new();
    module.each_use(instruction, |_, id| ids.push(id))?;
    ids.retain(|&id| module.origin(id).is_ok_and(|it| it.is_some()));
    Ok(ids)
}

/// The execution scope of a control barrier.
pub(super) fn barrier_scope(module: &Module, instruction: Instruction) -> Result<Option<Scope>> {
    if !instruction.is(Op::ControlBarrier) {
        return Ok(None);
    }
    Ok(module.literal(instruction.take::<1>()?[0])?.and_then(|it| Scope::from_u32(it as u32)))
}
