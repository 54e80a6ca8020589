//! `specialize`: specialization constants become plain ones, and the other entry points go.
//!
//! Adreno's compiler misreads input attachments in any shader that has a specialization constant,
//! and several compilers trip over code that belongs to another entry point.
//!
//! ```text
//! %n = OpSpecConstant %uint 1                  =>   %n = OpConstant %uint 8   ; the pipeline's value
//! %m = OpSpecConstantOp %uint IMul %n %two          %m = OpConstant %uint 16
//! ```
//!
//! What only the driver can compute, such as a cooperative matrix's length, stays an operation.

mod cases;
mod fold;

use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "specialize",
    cures: "compilers that mishandle specialization constants, or modules with several entry points",
    symptom: Symptom::Compiler,
    needs: Needs { pipeline: true, ..Needs::NOTHING },
    watches: Watch::ops(&[
        Op::EntryPoint,
        Op::SpecConstant,
        Op::SpecConstantTrue,
        Op::SpecConstantFalse,
        Op::SpecConstantDataKHR,
    ]),
    run,
    cases: cases::all,
    ..Pass::EXACT
};

impl Pass {
    pub const SPECIALIZE: &'static Self = &PASS;
}

fn run(editor: &mut Editor) -> Result<()> {
    let module = editor.module;
    let has_constants = module.watched().any(|it| it.op().is_some_and(Op::is_constant));
    let has_entries = module.watched().filter(|it| it.is(Op::EntryPoint)).count() > 1;
    if !has_constants && !has_entries {
        return Ok(());
    }
    let pipeline = editor.pipeline()?;
    if has_constants {
        fold::all(editor, pipeline.constants)?;
        // A kind of constant that is not folded here is still the driver's to specialize.
        let is_done = |op| op == Op::DecorationGroup || PASS.watches.ops.contains(&op);
        editor.undecorate(|id, decoration| {
            decoration == Some(Decoration::SpecId)
                && module.definition(id).is_ok_and(|it| it.op().is_some_and(is_done))
        });
    }
    if let Some((stage, name)) = pipeline.entry.filter(|_| has_entries) {
        let name = name.to_vec();
        editor.then(move |editor| keep_entry(editor, stage, &name));
    }
    Ok(())
}

/// A copy of `module` in which to read what its constants come to. It has the same ids.
pub(crate) fn specialized(module: &Module, pipeline: Pipeline) -> Result<Vec<u32>> {
    let code = module.edited(|editor| fold::all(editor, pipeline.constants))?;
    Ok(code.unwrap_or_else(|| module.code().to_vec()))
}

fn keep_entry(editor: &mut Editor, stage: Stage, name: &[u8]) -> Result<()> {
    let (module, bodies) = (editor.module, editor.module.bodies()?);
    let (kept, others): (Vec<_>, Vec<_>) =
        module.entries()?.into_iter().partition(|it| it.stage == stage && it.name == name);
    let [kept] = kept[..] else {
        return Err(Error::unsupported("the pipeline names an entry point that the module lacks"));
    };
    for entry in others {
        editor.remove(entry.instruction);
        editor.count_site()?;
    }
    for mode in module.modes().filter(|it| it.function != kept.function) {
        editor.remove(mode.instruction);
    }
    let mut roots = bodies.described(module);
    roots.push(bodies.function(kept.function)?);
    editor.remove_functions_but(&bodies.reached_from(roots)?, ById::of(module))
}
