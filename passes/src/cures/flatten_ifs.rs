//! `flatten-ifs`: a long chain of ifs, each at the end of the one before, becomes a row of short ones.
//!
//! Lavapipe takes every branch that is nested more than 80 deep, or crashes. Breaks would not do, since
//! Mesa nests them again.
//!
//! ```text
//! if (a) { A; if (b) { B; ... } }   =>   if (a) { A; goes_on = true; }  if (goes_on) if (b) { B; ... }
//! ```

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
const PIECE: usize = 16;

fn run(editor: &mut Editor) -> Result<()> {
    if editor.module.watched().nth(LONG).is_none() {
        return Ok(());
    }
    let flow = Flow::of(editor.module)?;
    let inner_of =
        FxHashMap::from_iter(flow.order().iter().filter_map(|&it| Some((outer(&flow, it)?, it))));
    for &first in flow.order().iter().filter(|&&it| outer(&flow, it).is_none()) {
        let chain =
            Vec::from_iter(std::iter::successors(Some(first), |it| inner_of.get(it).copied()));
        if chain.len() > LONG {
            flatten(editor, &flow, &chain)?;
        }
    }
    Ok(())
}

/// The if that ends with the if `inner`.
fn outer(flow: &Flow, inner: usize) -> Option<usize> {
    let merge_of = |header: usize| {
        let is_if = flow[header].continue_target.is_none()
            && flow.terminator(header).is(Op::BranchConditional);
        let is_plain = |&it: &usize| {
            flow[it].continue_target.is_none() && flow.module.phis(flow.block(it)).next().is_none()
        };
        flow[header].merge.filter(|_| is_if).filter(is_plain)
    };
    let outer = flow[inner].enclosing.filter(|_| flow[inner].reachable)?;
    let (own, merge) = (merge_of(inner)?, merge_of(outer)?);
    let mut code = flow.module.within(flow.block(own).body..flow.block(own).terminator);
    (code.all(|it| it.is(Op::Line)) && flow.successors(own) == [merge]).then_some(outer)
}

/// Each piece but the first moves to the end of the chain.
fn flatten(editor: &mut Editor, flow: &Flow, chain: &[usize]) -> Result<()> {
    let merge = |place: usize| flow[chain[place]].merge.unwrap_or_default();
    for cut in (PIECE..chain.len()).step_by(PIECE) {
        let goes_on = editor.local_variable(flow.function_of(chain[0]), Type::BOOL)?;
        let ([piece, after], set) = (editor.fresh_ids(), |b: &mut Builder, bits| {
            let value = b.constant(Type::BOOL, bits);
            b.store(goes_on, value.id);
        });
        editor.insert(flow.block(chain[0]).tail, |b| set(b, 0));
        editor.insert(flow.block(chain[cut]).tail, |b| {
            set(b, 1);
            b.branch(flow.label(merge(cut - 1)));
            b.label(piece);
        });
        editor.rewrite(flow.terminator(merge(cut)), |b| b.branch(after))?;
        editor.insert(flow.block(merge(0)).body, |b| {
            let goes_on = b.load_value(goes_on, Type::BOOL);
            b.select_or_skip(goes_on, piece, after);
            b.label(after);
        });
    }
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
