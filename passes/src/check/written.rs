//! Finds the loads of variables that every path has written whole, which need no test.

use rustc_hash::{FxHashMap, FxHashSet};
use vkmend_spirv::{Flow, Id, Op, Result};

enum Event {
    Written,
    /// With its result.
    Load(Id),
}

/// Their results. Storing one of the `partial` values leaves some lanes as they were.
pub(super) fn sure_loads(flow: &Flow, partial: &FxHashSet<Id>) -> Result<FxHashSet<Id>> {
    let (module, mut numbers) = (flow.module, FxHashMap::<Id, usize>::default());
    let mut events = Vec::new();
    for &block in flow.order() {
        let mut own = Vec::new();
        for instruction in module.within(flow.block(block).body..flow.block(block).tail) {
            let (variable, event) = match (instruction.op(), instruction.operands()) {
                (Some(Op::Variable), &[_, id, _, _]) => (id, Event::Written),
                (Some(Op::Store), &[id, value, ..]) if !partial.contains(&value) => {
                    (id, Event::Written)
                }
                (Some(Op::Load), &[_, result, id, ..]) => (module.base(id)?, Event::Load(result)),
                _ => continue,
            };
            if module.definition(variable)?.is(Op::Variable) {
                let next = numbers.len();
                own.push((*numbers.entry(variable).or_insert(next), event));
            }
        }
        events.push((block, own));
    }

    // Nothing is ever unwritten again, so back edges add nothing. A word holds 64 variables.
    let (mut sure, mut at_end) = (FxHashSet::default(), vec![0_u64; flow.bodies.blocks.len()]);
    for group in 0..numbers.len().div_ceil(64) {
        for &(block, ref own) in &events {
            let entries = flow.entries(block).map(|it| at_end[it]);
            let mut written = entries.reduce(|x, y| x & y).unwrap_or(0);
            for (number, event) in own.iter().filter(|it| it.0 / 64 == group) {
                let bit = 1 << (number % 64);
                match *event {
                    Event::Written => written |= bit,
                    Event::Load(result) => sure.extend((written & bit != 0).then_some(result)),
                }
            }
            at_end[block] = written;
        }
    }
    Ok(sure)
}
