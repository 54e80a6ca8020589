//! What all parts of the instrumentation share.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use spirv::{Scope, StorageClass};
use vkmend_spirv::{
    Builder, ById, Editor, Entry, Error, Flow, Id, Instruction, Module, Op, Result, Uniformity,
    Value,
};

use super::ledger::Ledger;
use super::ranges::Ranges;
use super::shadows::Shadows;
use super::site::{Fault, Reach, Sites, Source};
use super::spans::Spans;
use super::table::Table;
use super::{Check, Checked, domains, tags};
use crate::invocation::invocations;
use crate::leaves::leaves;
use crate::outlet::{Memory, allow_addresses};

/// The most lanes of sums and products in a shader that is not long.
const SHORT: usize = 48;
const MOST_PARTS: usize = 16;

/// The first index of a pointer that is outside what it indexes.
#[derive(Clone, Copy)]
pub(super) struct Overrun {
    pub(super) happens: Value,
    pub(super) index: Value,
    pub(super) length: Value,
}

/// What became of an index in some block. A later access by the same indices shares it.
#[derive(Clone, Copy)]
pub(super) struct Bounded {
    pub(super) block: usize,
    pub(super) index: Value,
    pub(super) overrun: Option<Overrun>,
}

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
    /// The values whose tags may be [`tags::DOUBTFUL`].
    pub(super) doubted: ById<bool>,
    /// The values and variables that may get a tag. `None` in the walk that finds those.
    tagged: Option<ById<bool>>,
    pub(super) ranges: Ranges<'a>,
    pub(super) spans: Spans<'a>,
    /// The one that is being instrumented.
    pub(super) block: usize,
    /// By a tag that is the worst of others: those.
    parts: FxHashMap<Id, Vec<Id>>,
    /// By a variable, and the indices into it as the module has them.
    pub(super) bounded: FxHashMap<(Id, Vec<Id>), Bounded>,
    /// By what says that an overrun happens: its tag, and the block that made that.
    pub(super) overruns: FxHashMap<Id, (Value, usize)>,
    /// By a tag, and where it has escaped to: the block in which it last did.
    escaped: FxHashMap<(Id, Reach), usize>,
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
        tagged: Option<ById<bool>>,
    ) -> Result<Self> {
        let module = flow.module;
        let entry = match module.entries()?[..] {
            [entry] => entry,
            _ => {
                return Err(Error::unsupported(
                    "it is not known which of its entry points is used",
                ));
            }
        };
        allow_addresses(editor)?;
        let table = Table::declare(editor, check.table);
        let is_float =
            |id| module.simple_value(id).is_ok_and(|it| it.is_some_and(|it| it.ty.is_float()));
        let casts = |it: Instruction| {
            it.is(Op::Bitcast) && it.operands().get(2).is_some_and(|&id| is_float(id))
        };
        let uniformity = Uniformity::of(flow)?;
        let invocations = invocations(editor).ok().map(u64::from);
        let spans = Spans::new(flow, check.faults.has(Fault::Undefined))?;
        let sums = module.functions().filter_map(|it| module.operation(it));
        let sums = sums.filter(|it| tags::is_sum_or_product(it.operator));
        let lanes =
            sums.filter_map(|it| Some(usize::from(module.simple_type(it.type_id).ok()??.lanes)));
        Ok(Self {
            check,
            entry,
            flow,
            doubted: doubted(module, &uniformity, &spans)?,
            spans,
            uniformity,
            table: table.words,
            sites: Sites::new(original),
            shadows: Shadows::new(check.faults.has(Fault::Uninitialized)),
            ledger: Ledger::new(editor, entry, table, check.variant)?,
            loads: FxHashMap::default(),
            casts_floats: module.functions().any(casts),
            ranges: Ranges::of(flow, invocations)?,
            block: 0,
            tagged,
            parts: FxHashMap::default(),
            bounded: FxHashMap::default(),
            overruns: FxHashMap::default(),
            escaped: FxHashMap::default(),
            keeps_all_operands: check.keeps_all_operands || lanes.sum::<usize>() <= SHORT,
            least_minor: 0,
            unchecked: BTreeSet::new(),
        })
    }

    pub(super) fn finish(self, editor: &mut Editor) -> Result<Checked> {
        let legend = self.ledger.legend(self.sites.finish()?);
        let mut code = editor.finish()?.ok_or_else(|| Error::unsupported("it is empty"))?.code;
        code[1] = code[1].max(1 << 16 | self.least_minor << 8);
        Ok(Checked { code, legend, unchecked: self.unchecked.into_iter().collect() })
    }

    pub(super) fn wants(&self, fault: Fault) -> bool {
        self.check.faults.has(fault)
    }

    pub(super) fn is_tagged(&self, id: Id) -> Option<bool> {
        self.tagged.as_ref().map(|it| it.get(id))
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
                worst = self.merge(b, worst, Some(tag));
            }
        }
        Ok(worst)
    }

    pub(super) fn escape(&mut self, b: &mut Builder, reach: Reach, id: Id) -> Result<()> {
        self.tags(b, id)?.into_iter().try_for_each(|tag| self.let_escape(b, reach, Some(tag)))
    }

    /// Adds no code if all that `tag` is made of has gone that way before.
    pub(super) fn let_escape(
        &mut self,
        b: &mut Builder,
        reach: Reach,
        tag: Option<Value>,
    ) -> Result<()> {
        let parts = tag.map(|it| self.parts_of(it)).unwrap_or_default();
        let has_gone = |&part: &Id| {
            self.escaped.get(&(part, reach)).is_some_and(|&it| self.flow.dominates(it, self.block))
        };
        let new = Vec::from_iter(parts.into_iter().filter(|it| !has_gone(it)));
        self.escaped.extend(new.iter().map(|&part| ((part, reach), self.block)));
        self.ledger.escape(b, reach, tag.filter(|_| !new.is_empty()))
    }

    /// As [`tags::merge`], with no code if one holds the other. Indices share their few doubts.
    pub(super) fn merge(
        &mut self,
        b: &mut Builder,
        x: Option<Value>,
        y: Option<Value>,
    ) -> Option<Value> {
        let Some((x, y)) = x.zip(y).filter(|(x, y)| x.ty == y.ty) else {
            return tags::merge(b, x, y);
        };
        let [of_x, of_y] = [x, y].map(|it| self.parts_of(it));
        let mut all = [&of_x[..], &of_y[..]].concat();
        all.sort_unstable();
        all.dedup();
        if all.len() == of_x.len().max(of_y.len()) {
            return Some(if all == of_x { x } else { y });
        }
        let worst = b.umax(x, y);
        self.parts.extend((all.len() <= MOST_PARTS).then_some((worst.id, all)));
        Some(worst)
    }

    fn parts_of(&self, tag: Value) -> Vec<Id> {
        self.parts.get(&tag.id).cloned().unwrap_or_else(|| vec![tag.id])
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

fn doubted(module: &Module, uniformity: &Uniformity, spans: &Spans) -> Result<ById<bool>> {
    let operations = || module.functions().filter_map(|it| module.operation(it));
    let doubts = operations().filter(|it| domains::may_cross_edges(spans, it));
    let mut sources = Vec::from_iter(doubts.map(|it| it.result));
    // The graph does not lead through these.
    for class in [StorageClass::Workgroup, StorageClass::Output] {
        let has_doubts = !sources.is_empty();
        sources.extend(module.variables(class)?.iter().filter(|_| has_doubts).map(|it| it.id));
    }
    Ok(uniformity.graph.reach(sources, |id| id < module.bound()))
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
