//! How great an index can be. One that is sure to be inside needs no test, and a test in a loop is
//! compiled once for each turn that the driver unrolls.

use rustc_hash::FxHashMap;
use spirv::BuiltIn;
use vkmend_spirv::{Flow, Id, Op, Operation, Result, Value};

pub(super) struct Ranges<'a> {
    flow: &'a Flow<'a>,
    /// By value: limits on it as an unsigned number, each with the block from which on it holds.
    limits: FxHashMap<Id, Vec<(usize, u64)>>,
}

impl<'a> Ranges<'a> {
    /// `workgroup` is its count of invocations, if the stage has one.
    pub(super) fn of(flow: &'a Flow<'a>, workgroup: Option<u64>) -> Result<Self> {
        let (module, mut ranges) = (flow.module, Self { flow, limits: FxHashMap::default() });
        let ranks = [BuiltIn::LocalInvocationId, BuiltIn::LocalInvocationIndex];
        let ranks = ranks.map(|it| module.built_ins(it)).concat();
        for &block in flow.order().iter().filter(|&&it| flow[it].reachable) {
            ranges.note(block, ranges.tested_before(block)?);
            let words = flow.block(block).body..flow.block(block).tail;
            for operation in module.within(words).filter_map(|it| module.operation(it)) {
                let limit = match operation.arguments {
                    &[pointer, ..] if operation.instruction.is(Op::Load) => {
                        let is_rank = ranks.contains(&(module.base(pointer)?, None));
                        workgroup.filter(|_| is_rank).map(|it| it.saturating_sub(1))
                    }
                    _ => ranges.computed(&operation, block),
                };
                ranges.note(block, limit.map(|it| (operation.result, it)));
            }
        }
        Ok(ranges)
    }

    fn note(&mut self, block: usize, limit: Option<(Id, u64)>) {
        if let Some((id, limit)) = limit {
            self.limits.entry(id).or_default().push((block, limit));
        }
    }

    /// Of every lane of `x`, in `block`.
    pub(super) fn greatest(&self, x: Value, block: usize) -> u64 {
        let known = self.limits.get(&x.id).into_iter().flatten();
        let known = known.filter(|it| self.flow.dominates(it.0, block)).map(|it| it.1);
        known.chain(self.flow.module.greatest(x).ok().flatten()).fold(x.ty.mask(), u64::min)
    }

    /// What the one branch to `block` has shown.
    fn tested_before(&self, block: usize) -> Result<Option<(Id, u64)>> {
        let (flow, module) = (self.flow, self.flow.module);
        let &[before] = flow.predecessors(block) else { return Ok(None) };
        let branch = flow.terminator(before);
        if !branch.is(Op::BranchConditional) || flow.successors(before).len() < 2 {
            return Ok(None);
        }
        let [condition, then] = branch.take()?;
        let Some(test) = module.origin(condition)? else { return Ok(None) };
        Ok(match (test.instruction.op(), test.arguments, then == flow.label(block)) {
            (Some(Op::ULessThan), &[x, y], true)
            | (Some(Op::UGreaterThanEqual), &[x, y], false) => {
                Some((x, self.greatest(module.int(y)?, before).saturating_sub(1)))
            }
            _ => None,
        })
    }

    fn computed(&self, operation: &Operation, block: usize) -> Option<u64> {
        let module = self.flow.module;
        let result = module.simple_value(operation.result).ok()?.filter(|it| it.ty.is_int())?;
        let argument = |index: usize| {
            let value = module.simple_value(*operation.arguments.get(index)?).ok()??;
            (value.ty.is_int() && value.ty.bits == result.ty.bits).then_some(value)
        };
        let most = |index| Some(self.greatest(argument(index)?, block));
        let least = |index| module.constant(argument(index)?).ok()??.into_iter().min();
        let limit = match operation.instruction.op()? {
            Op::CopyObject | Op::Bitcast | Op::CompositeExtract => most(0)?,
            Op::IAdd => most(0)?.checked_add(most(1)?)?,
            Op::IMul => most(0)?.checked_mul(most(1)?)?,
            Op::UDiv => most(0)?.checked_div(least(1)?)?,
            Op::UMod if least(1)? > 0 => most(0)?.min(most(1)? - 1),
            Op::BitwiseAnd => most(0)?.min(most(1)?),
            Op::ShiftRightLogical => most(0)?.checked_shr(least(1)?.try_into().ok()?)?,
            Op::ShiftLeftLogical if most(1)? < 32 => most(0)?.checked_mul(1 << most(1)?)?,
            Op::Select => most(1)?.max(most(2)?),
            _ => return None,
        };
        (limit < result.ty.mask()).then_some(limit)
    }
}
