//! `strip-debug`: removes debug and non-semantic instructions.
//!
//! A driver should skip them, but they are its least tested input: front ends put them between
//! variables, among phis and after the last function, where parsers have crashed.
//!
//! ```text
//! OpName %x "x"                               =>
//! OpLine %file 3 0                            =>
//! %d = OpExtInst %void %debug DebugScope %s   =>
//! ```

use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "strip-debug",
    cures: "compilers that crash on debug information or other non-semantic instructions",
    symptom: Symptom::Compiler,
    // Every module has this one, and debug instructions can stand anywhere.
    watches: Watch::ops(&[Op::MemoryModel]),
    run,
    ..Pass::EXACT
};

const HLSL: u32 = spirv::SourceLanguage::HLSL as u32;

fn run(editor: &mut Editor) -> Result<()> {
    let module = editor.module;
    let mut gone = FxHashSet::default();
    let mut forward_references = false;
    for instruction in module.instructions_from(HEADER_WORDS) {
        let Some(op) = instruction.op() else { continue };
        let result = match (op, instruction.operands()) {
            (Op::ExtInstImport, &[set, ..]) if means_nothing(instruction.string(1)?.0) => Some(set),
            (Op::ExtInst | Op::ExtInstWithForwardRefsKHR, &[_, id, set, ..])
                if gone.contains(&set) =>
            {
                Some(id)
            }
            // Mesa compiles glslang's `discard` differently once it knows the source was HLSL.
            (Op::Source, &[HLSL, version, ref file_and_text @ ..]) => {
                if !file_and_text.is_empty() {
                    editor.rewrite(instruction, |b| b.instruction(op, &[HLSL, version]))?;
                }
                continue;
            }
            (Op::String, &[id, ..]) => Some(id),
            _ if op.is_debug() => None,
            _ => {
                forward_references |= op == Op::ExtInstWithForwardRefsKHR;
                continue;
            }
        };
        gone.extend(result);
        editor.remove(instruction);
        editor.count_site()?;
    }

    editor.forget(|id| gone.contains(&id));
    for instruction in module.preamble().filter(|it| it.is(Op::Extension)) {
        let name = instruction.string(0)?.0;
        if name == b"SPV_KHR_non_semantic_info"
            || name == b"SPV_KHR_relaxed_extended_instruction" && !forward_references
        {
            editor.remove(instruction);
            editor.count_site()?;
        }
    }
    Ok(())
}

fn means_nothing(set: &[u8]) -> bool {
    set.starts_with(b"NonSemantic.") || matches!(set, b"DebugInfo" | b"OpenCL.DebugInfo.100")
}
