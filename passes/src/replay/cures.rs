//! Which passes to try on a miscompile, and in what order.

use crate::prelude::*;
use crate::{PassSet, mend};

/// Each is made for one fault of control flow.
const OF_FLOW: [&str; 3] = ["wrapping-loops", "flatten-ifs", "return-on-discard"];
const LAST_RESORTS: [&str; 8] =
    ["no-unroll", "spill", "opaque", "unroll", "inline", "plain-branches", "specialize", "avoid"];

/// Those that change `code`: first any that is made for the instruction at `offset`, and the general
/// cures last. `is_shy` says that the fault goes when it is watched, so the optimiser is to blame.
pub fn cures(code: &[u32], offset: usize, is_shy: bool) -> Vec<PassSet> {
    let Ok(module) = Module::new(code) else { return Vec::new() };
    let blamed = module.at(offset);
    let operation = module.operation(blamed).or_else(|| {
        let branch = module.instructions_from(offset).find(|it| it.is(Op::BranchConditional));
        module.origin(*branch.filter(|_| blamed.result().is_none())?.operands().first()?).ok()?
    });
    let operator = operation.map(|it| it.operator).filter(|it| it.is_pure());
    let context = Context { pipeline: Some(Pipeline::default()), ..Context::default() };
    let mended = |passes| mend(code, passes, &context).ok()?.code;
    let rewrites_it = |pass: &'static Pass| {
        let keeps_it = |new: Vec<u32>| new.windows(blamed.words.len()).any(|it| it == blamed.words);
        !LAST_RESORTS.contains(&pass.name) && !mended(pass.into()).is_none_or(keeps_it)
    };
    let is_made_for_it = |&pass: &&'static Pass| {
        pass.kind == PassKind::Exact
            && (operator.is_some_and(|it| pass.watches.has(it)) || rewrites_it(pass))
    };
    let mut lists =
        Vec::from_iter(PassSet::ALL.iter().filter(is_made_for_it).map(|it| it.name.to_owned()));
    lists.extend(OF_FLOW.map(String::from));
    match operator.map(Operator::name) {
        Some(name) if is_shy => lists.extend([format!("opaque={name}"), format!("avoid={name}")]),
        Some(name) => lists.extend([format!("avoid={name}"), format!("opaque={name}")]),
        None if blamed.is(Op::Load) || blamed.is(Op::Phi) => lists.push("spill".into()),
        None => {}
    }
    lists.extend(LAST_RESORTS.map(String::from));

    let mut cures = Vec::new();
    for passes in lists.iter().flat_map(|it| PassSet::parse_on(it)) {
        cures.extend((!cures.contains(&passes) && mended(passes).is_some()).then_some(passes));
    }
    cures
}
