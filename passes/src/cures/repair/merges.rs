//! Constructs that share a merge block.
//!
//! The outermost keeps it. Each of the others gets a new one, which only branches on.

use std::collections::BTreeMap;

use crate::prelude::*;

/// The work is cubic in the constructs that share one block.
const MOST_SHARERS: usize = 64;

pub(super) fn separate(editor: &mut Editor) -> Result<()> {
    let module = editor.module;
    let mut headers = BTreeMap::<Id, Vec<usize>>::new();
    for (index, block) in module.bodies()?.blocks.iter().enumerate() {
        if block.tail != block.terminator {
            headers.entry(module.at(block.tail).take::<1>()?[0]).or_default().push(index);
        }
    }
    headers.retain(|_, headers| headers.len() > 1);
    if headers.is_empty() {
        return Ok(());
    }
    let flow = Flow::of(module)?;
    // By the offset of an instruction: the labels that it is to name otherwise.
    let mut renamed = BTreeMap::<usize, FxHashMap<Id, Id>>::new();
    for (label, headers) in headers {
        let unclear =
            || Error::unsupported(format!("the constructs that merge at %{label} do not nest"));
        let merge = flow.labelled(label).ok_or_else(unclear)?;
        let nests = |&it: &usize| !flow[it].reachable || flow.dominates(headers[0], it);
        if headers.len() > MOST_SHARERS || !headers.iter().all(nests) {
            return Err(unclear());
        }
        let labels = Vec::from_iter(headers.iter().enumerate().map(|(index, _)| match index {
            0 => label,
            _ => editor.fresh_id(),
        }));
        let sharers = Sharers { flow: &flow, headers: &headers };
        let mut is_reached = vec![false; headers.len()];
        for &source in flow.predecessors(merge) {
            let is_back_edge = flow[source].reachable && flow.dominates(merge, source);
            if let exit @ 1.. = sharers.exit(source, headers.len())
                && !is_back_edge
            {
                renamed
                    .entry(flow.block(source).terminator)
                    .or_default()
                    .insert(label, labels[exit]);
                is_reached[exit] = true;
            }
        }
        editor.spill_phis(&flow, merge)?;
        for (index, &header) in headers.iter().enumerate().skip(1).rev() {
            renamed.entry(flow.block(header).tail).or_default().insert(label, labels[index]);
            let next = sharers.exit(header, index);
            is_reached[next] |= is_reached[index];
            editor.insert(flow.block(merge).start, |b| {
                b.instruction(Op::Label, &[labels[index]]);
                if is_reached[index] {
                    b.branch(labels[next])
                } else {
                    b.unreachable()
                }
                b.upset(Upset::Values);
            });
            editor.count_site()?;
        }
    }
    renamed.into_iter().try_for_each(|(offset, labels)| {
        let instruction = module.at(offset);
        editor
            .substitute(instruction, |b| b.copy(instruction, |id| *labels.get(&id).unwrap_or(&id)))
    })
}

/// The headers that name one merge block, each after those around it.
struct Sharers<'a> {
    flow: &'a Flow<'a>,
    headers: &'a [usize],
}

impl Sharers<'_> {
    /// Which of the first `count` a branch from `block` leaves. It is a `break` where it can be one.
    fn exit(&self, block: usize, count: usize) -> usize {
        let flow = self.flow;
        let around = (0..count).rev().filter(|&it| self.holds(it, block));
        let can_break = |&it: &usize| {
            let header = self.headers[it];
            flow[header].continue_target.is_some() || flow.terminator(header).is(Op::Switch)
        };
        around.clone().find(can_break).or(around.clone().next()).unwrap_or(0)
    }

    fn holds(&self, index: usize, block: usize) -> bool {
        let (flow, header) = (self.flow, self.headers[index]);
        let dominates =
            |a: usize, b: usize| flow[a].reachable && flow[b].reachable && flow.dominates(a, b);
        let mut latches = self.headers[..index].iter().filter_map(|&it| flow[it].continue_target);
        dominates(header, block)
            && !latches.any(|it| dominates(it, block) && !dominates(it, header))
    }
}
