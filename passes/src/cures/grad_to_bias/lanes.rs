//! Following one lane of a value back through shuffles, variables and scaling.

use crate::prelude::*;

/// A value, and which of its lanes.
pub(super) type Lane = (Id, u32);

/// Bounds the work on one lane.
const MOST_STEPS: usize = 32;
const MOST_FACTORS: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Factor {
    pub lane: Lane,
    pub divides: bool,
}

pub(super) struct Lanes<'a> {
    flow: &'a Flow<'a>,
    /// By a function's variable: the instructions that may write to it, in order.
    writes: FxHashMap<Id, Vec<Instruction<'a>>>,
}

impl<'a> Lanes<'a> {
    pub(super) fn of(flow: &'a Flow<'a>) -> Result<Self> {
        let (module, mut writes) = (flow.module, FxHashMap::<Id, Vec<_>>::default());
        for user in module.functions().filter(|&it| !it.is(Op::Load) && Chain::of(it).is_none()) {
            for (_, id) in module.possible_uses(user) {
                if module.storage_class(id)? == Some(StorageClass::Function)
                    && !module.is_non_semantic(user)
                {
                    writes.entry(module.base(id)?).or_default().push(user);
                }
            }
        }
        Ok(Self { flow, writes })
    }

    /// The factors by which `gradient` is one of the `derivatives` of `coordinate`, if it is.
    pub(super) fn scale(
        &self,
        gradient: Lane,
        derivatives: &[Op],
        coordinate: Lane,
    ) -> Option<Vec<Factor>> {
        let coordinate = self.source(coordinate);
        let mut open = vec![(gradient, Vec::new())];
        while let Some((lane, factors)) = open.pop() {
            let (id, lane) = self.source(lane);
            let Some(origin) = self.flow.module.origin(id).ok()? else { continue };
            let mut try_as = |scaled, factor, divides| {
                let factors = [&factors[..], &[Factor { lane: factor, divides }]].concat();
                open.extend((factors.len() <= MOST_FACTORS).then_some(((scaled, lane), factors)));
            };
            match (origin.operator, origin.arguments) {
                (Operator::Core(op), &[of])
                    if derivatives.contains(&op) && self.source((of, lane)) == coordinate =>
                {
                    return Some(factors);
                }
                (Operator::Core(Op::FMul), &[x, y]) => {
                    try_as(x, (y, lane), false);
                    try_as(y, (x, lane), false);
                }
                (Operator::Core(Op::VectorTimesScalar), &[x, y]) => try_as(x, (y, 0), false),
                (Operator::Core(Op::FDiv), &[x, y]) => try_as(x, (y, lane), true),
                _ => {}
            }
        }
        None
    }

    /// Where the lane was computed. That of an input is its variable's.
    fn source(&self, lane: Lane) -> Lane {
        std::iter::successors(Some(lane), |&it| self.step(it))
            .take(MOST_STEPS)
            .last()
            .unwrap_or(lane)
    }

    fn step(&self, (id, lane): Lane) -> Option<Lane> {
        let module = self.flow.module;
        let origin = module.origin(id).ok()??;
        let width = |id| Some(u32::from(module.simple_value(id).ok()??.ty.lanes));
        let among = |parts: &[Id], mut lane: u32| {
            for &part in parts {
                match lane.checked_sub(width(part)?) {
                    Some(later) => lane = later,
                    None => return Some((part, lane)),
                }
            }
            None
        };
        match (origin.instruction.op()?, origin.arguments) {
            (Op::CopyObject | Op::CompositeConstruct, parts) => among(parts, lane),
            (Op::CompositeExtract, &[vector, index]) => among(&[vector], index),
            (Op::VectorShuffle, &[x, y, ref picks @ ..]) => {
                among(&[x, y], *picks.get(lane as usize)?)
            }
            (Op::Load, &[pointer, ..]) => {
                let (variable, path) = module.path(pointer).ok()?;
                let Pointer { class, pointee, .. } = module.pointer(variable).ok()??;
                module.simple_type(pointee).ok()??;
                let lane = match path[..] {
                    [index] => module.literal(index).ok()?? as u32,
                    _ => lane,
                };
                match class {
                    StorageClass::Input => Some((variable, lane)),
                    _ => among(&[self.held(variable, origin.instruction.offset)?], lane),
                }
            }
            _ => None,
        }
    }

    /// The value that `variable` has at `offset`, if one store of all of it plainly gave that.
    fn held(&self, variable: Id, offset: usize) -> Option<Id> {
        let (flow, writes) = (self.flow, self.writes.get(&variable)?);
        let last = writes[..writes.partition_point(|it| it.offset < offset)].last()?;
        let (from, to) = (flow.bodies.block_at(last.offset)?, flow.bodies.block_at(offset)?);
        let is_sure =
            from == to || writes.len() == 1 && flow[to].reachable && flow.dominates(from, to);
        let [pointer, value] = last.take().ok()?;
        (is_sure && last.is(Op::Store) && pointer == variable).then_some(value)
    }
}
