//! `inline`: every call is replaced by the code of its function.
//!
//! Adreno's and Mali's compilers miscompile or crash on calls that pass arrays, structs or images,
//! and on returns from inside loops.
//!
//! ```text
//! %r = OpFunctionCall %uint %twice %x   =>   %1 = OpIAdd %uint %x %x
//!                                            %r = OpCopyObject %uint %1
//! ```
//!
//! Nothing may leave a loop's continue construct early, so a call from there to a function that
//! discards stays a call.

mod cases;
mod copy;
mod exits;

use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "inline",
    cures: "compilers that crash on function calls, or get their arguments or returns wrong",
    symptom: Symptom::Compiler,
    watches: Watch::ops(&[Op::FunctionCall]),
    run: inline_all,
    cases: cases::all,
    ..Pass::EXACT
};

pub(super) fn inline_all(editor: &mut Editor) -> Result<()> {
    let (module, bodies) = (editor.module, editor.module.bodies()?);
    let runs = bodies.reached_from(roots(module)?)?;
    if !bodies.calls.iter().any(|call| call.direct && runs[bodies.blocks[call.block].function]) {
        return Ok(());
    }
    check_size(module)?;
    editor.in_steps(&[
        open_headers,
        exits::separate_merges,
        exits::merge_returns,
        copy::copy_callees,
    ])
}

/// A loop's header has to stay one block, so its calls move to the next.
fn open_headers(editor: &mut Editor, flow: &Flow) -> Result<()> {
    let mut opened = None;
    for call in flow.bodies.calls.iter().filter(|call| flow[call.block].continue_target.is_some()) {
        if opened.replace(call.block) != Some(call.block) {
            editor.insert(call.offset, |b| b.split());
        }
    }
    Ok(())
}

/// The functions that stay whatever is inlined.
fn roots(module: &Module) -> Result<Vec<usize>> {
    let bodies = module.bodies()?;
    let mut roots = bodies.described(module);
    for entry in module.entries()? {
        roots.push(bodies.function(entry.function)?);
    }
    roots.sort_unstable();
    roots.dedup();
    Ok(roots)
}

/// Declines before any work is done. Forty functions that each call the next one twice make a terabyte.
fn check_size(module: &Module) -> Result<()> {
    let (bodies, roots) = (module.bodies()?, roots(module)?);
    let add = |a: [usize; 2], b: [usize; 2]| [0, 1].map(|i| a[i].saturating_add(b[i]));
    let mut sizes = vec![[0; 2]; bodies.functions.len()];
    for function in bodies.callees_first(roots.iter().copied())? {
        let words = bodies.functions[function].words.clone();
        let mut ids = 0;
        for instruction in module.within(words.clone()) {
            ids += usize::from(instruction.result().is_some());
            if instruction.op().is_none() && roots.binary_search(&function).is_err() {
                module.each_use(instruction, |_, _| {})?;
            }
        }
        let callees = bodies.calls_in(function).iter().map(|call| sizes[call.callee]);
        sizes[function] = callees.fold([words.len(), ids], add);
    }
    let [words, ids] = roots.iter().map(|&root| sizes[root]).fold([0; 2], add);
    if words > MAX_WORDS || ids > MAX_BOUND as usize {
        return Err(Error::unsupported("the output would pass the limit on a module's size"));
    }
    Ok(())
}
