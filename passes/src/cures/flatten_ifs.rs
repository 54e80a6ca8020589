//! `flatten-ifs`: a long chain of ifs, each at the end of the one before, becomes a row of breaks.
//!
//! Lavapipe takes every branch that is nested more than 80 deep, or crashes.
//!
//! ```text
//! if (a) { A; if (b) { B; ... } }   =>   switch (0) { default: if (!a) break; A; if (!b) break; B; ... }
//! ```

use std::collections::BTreeSet;

use crate::case::local;
use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "flatten-ifs",
    cures: "branches that are nested too deeply for the compiler",
    symptom: Symptom::Compiler,
    watches: Watch::ops(&[Op::SelectionMerge]),
    run,
    cases,
    ..Pass::EXACT
};

/// A shorter chain is left as it is.
const LONG: usize = 32;

fn run(editor: &mut Editor) -> Result<()> {
    if editor.module.watched().nth(LONG).is_none() {
        return Ok(());
    }
    let (flow, mut gone) = (Flow::of(editor.module)?, FxHashSet::default());
    let links = FxHashMap::from_iter(flow.order().iter().filter_map(|&it| link(&flow, it)));
    let inner = FxHashSet::from_iter(links.values().map(|it| it.inner));
    for &first in flow.order().iter().filter(|it| !inner.contains(it)) {
        let chain =
            Vec::from_iter(std::iter::successors(links.get(&first), |it| links.get(&it.inner)));
        if chain.len() >= LONG && !breaks_from_a_switch(&flow, first) {
            flatten(editor, &flow, &chain, &mut gone)?;
        }
    }
    editor.forget(|id| gone.contains(&id));
    Ok(())
}

/// An if, and another with which one of its ways ends.
struct Link {
    outer: usize,
    merge: usize,
    /// The first block of that way.
    way: usize,
    inner: usize,
}

fn link(flow: &Flow, inner: usize) -> Option<(usize, Link)> {
    let merge_of = |header: usize| {
        let is_if = flow[header].continue_target.is_none()
            && flow.terminator(header).is(Op::BranchConditional);
        flow[header].merge.filter(|&it| is_if && flow.module.phis(flow.block(it)).next().is_none())
    };
    let outer = flow[inner].enclosing.filter(|_| flow[inner].reachable)?;
    let (own, merge) = (merge_of(inner)?, merge_of(outer)?);
    let mut code = flow.module.within(flow.block(own).body..flow.block(own).terminator);
    let is_last = code.all(|it| it.is(Op::Line)) && flow.successors(own) == [merge];
    let way = flow.successors(outer).iter().copied().find(|&it| flow.dominates(it, inner))?;
    let is_plain = flow.predecessors(way) == [outer] && flow.successors(outer).len() == 2;
    (is_last && is_plain).then_some((outer, Link { outer, merge, way, inner }))
}

/// Such a break could not cross the new switch.
fn breaks_from_a_switch(flow: &Flow, header: usize) -> bool {
    let around = std::iter::successors(flow[header].enclosing, |&it| flow[it].enclosing);
    let switches = around.filter(|&it| flow.terminator(it).is(Op::Switch));
    let mut breaks = switches.flat_map(|it| flow[it].merge).flat_map(|it| flow.predecessors(it));
    breaks.any(|&it| {
        (flow[header].rank..flow[header].merge.and_then(|it| flow[it].rank))
            .contains(&flow[it].rank)
    })
}

fn flatten(
    editor: &mut Editor,
    flow: &Flow,
    chain: &[&Link],
    gone: &mut FxHashSet<Id>,
) -> Result<()> {
    let (module, end) = (flow.module, flow.label(chain[0].merge));
    let merges = FxHashSet::from_iter(chain[1..].iter().map(|it| flow.label(it.merge)));
    let mut leaving = BTreeSet::<usize>::new();
    editor.insert(flow.block(chain[0].outer).tail, |b| {
        let (zero, inside) = (b.constant(Type::U32, 0), b.editor.fresh_id());
        b.instruction(Op::SelectionMerge, &[end, 0]);
        b.instruction(Op::Switch, &[zero.id, inside]);
        b.label(inside);
        b.upset(Upset::Values);
    });
    for link in chain {
        let declaration = module.at(flow.block(link.outer).tail);
        editor.rewrite(declaration, |b| b.like(declaration, &[flow.label(link.way), 0]))?;
    }
    for link in &chain[1..] {
        editor.edit(flow.block(link.merge).start..flow.block(link.merge).end, |_| {});
        leaving.extend(flow.predecessors(link.merge));
    }
    for block in leaving.into_iter().filter(|&it| !merges.contains(&flow.label(it))) {
        let branch = flow.terminator(block);
        editor.substitute(branch, |b| {
            b.copy(branch, |id| if merges.contains(&id) { end } else { id })
        })?;
    }
    gone.extend(merges);
    Ok(())
}

/// Counts up to `x`, one deeper for each step.
fn cases() -> Vec<Case> {
    const DEPTH: u32 = 90;
    let emit = |b: &mut Builder, [x, any]: [Value; 2]| {
        let zero = b.constant(Type::U32, 0);
        let (count, mut merges) = (local(b, zero), Vec::new());
        for depth in 0..DEPTH {
            let ([inside, merge], goes_on) = (b.editor.fresh_ids(), b.ugt(x, depth));
            b.select_or_skip(goes_on, inside, *merges.push_mut(merge));
            b.label(inside);
            let so_far = b.load_value(count, Type::U32);
            // A division keeps the compiler from making a selection of it.
            let rest = b.umod(so_far, x);
            let next = b.iadd(rest, 1);
            b.store(count, next.id);
        }
        merges.into_iter().rev().for_each(|merge| b.go_on_in(merge));
        let count = b.load_value(count, Type::U32);
        [b.splat(count, any.ty.lanes)]
    };
    let inputs =
        [Input::within(Type::U32, 70..=DEPTH.into()).shared(), Input::within(Type::U32, 0..=0)];
    vec![Case::new("ifs nested 90 deep", "counting".into(), inputs, [Type::U32], emit, |[x, _]| {
        Some([x])
    })]
}
