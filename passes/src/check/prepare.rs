//! Brings a module into the one shape that is instrumented: one entry point, plain constants, no
//! calls, one return, few variables. An `OpLine` before each instruction says where it stood in the original.

use vkmend_spirv::{
    Context, Editor, Error, Function, Module, Op, Pipeline, Result, Section, Task, encode_string,
};

use super::promote::promote;
use crate::straighten::{forward_copies, join_blocks, open_idle_loops};
use crate::{Pass, PassSet, mend};

pub(super) fn flatten(original: &Module, pipeline: Pipeline) -> Result<Vec<u32>> {
    let mut editor = Editor::new(original, Task::default());
    number_instructions(&mut editor, |_| true)?;
    let bodies = original.bodies()?;
    let mut entries = Vec::from_iter(original.entries()?.iter().map(|it| it.function));
    entries.sort_unstable();
    entries.dedup();
    for entry in entries {
        wrap_if_it_returns_early(&mut editor, &bodies.functions[bodies.function(entry)?])?;
    }
    let numbered = editor.finish()?.ok_or_else(|| Error::unsupported("it is empty"))?.code;

    let passes: PassSet = ["specialize", "inline"].into_iter().flat_map(Pass::named).collect();
    let context = Context { pipeline: Some(pipeline), ..Context::default() };
    let mended = mend(&numbered, passes, &context)?;
    if let Some((pass, why)) = mended.skipped.first() {
        return Err(Error::unsupported(format!("{pass} cannot prepare it: {why}")));
    }
    let inlined = mended.code.unwrap_or(numbered);
    simplified(inlined)
}

/// Does what a driver would do first, and takes longer over.
pub(super) fn simplified(code: Vec<u32>) -> Result<Vec<u32>> {
    let module = Module::new(&code)?;
    // Ids cannot be renamed in an instruction that is newer than the grammar.
    if module.functions().any(|it| module.each_use(it, |_, _| {}).is_err()) {
        return Ok(code);
    }
    let opened = open_idle_loops(&code)?;
    let promoted = Module::new(&opened)?.edited(promote)?.unwrap_or(opened);
    join_blocks(&forward_copies(&promoted)?)
}

pub(super) fn number_instructions(
    editor: &mut Editor,
    is_wanted: impl Fn(usize) -> bool,
) -> Result<()> {
    let (module, file) = (editor.module, editor.fresh_id());
    let is_before_strings = |op: Op| {
        use Op::*;
        matches!(
            op,
            Capability
                | Extension
                | ExtInstImport
                | MemoryModel
                | SamplerImageAddressingModeNV
                | EntryPoint
                | ExecutionMode
                | ExecutionModeId
        )
    };
    let head = module.globals().take_while(|it| it.op().is_some_and(is_before_strings)).last();
    let head = head.ok_or_else(|| Error::unsupported("it is empty"))?;
    editor.insert(head.end(), |b| {
        b.instruction(Op::String, &[&[file], &encode_string("")[..]].concat())
    });

    let is_line = |it: vkmend_spirv::Instruction| it.is(Op::Line) || it.is(Op::NoLine);
    for instruction in module.instructions_from(head.end()).filter(|&it| is_line(it)) {
        editor.remove(instruction);
    }
    for (index, block) in module.bodies()?.blocks.iter().enumerate() {
        for instruction in module.within(block.start..block.tail + 1).skip(1) {
            if module.is_debug_info(instruction) {
                editor.remove(instruction);
            } else if !is_line(instruction) && is_wanted(index) {
                let offset = instruction.offset;
                editor.insert(offset, |b| b.instruction(Op::Line, &[file, offset as u32, 0]));
            }
        }
    }
    Ok(())
}

/// Inlining it into a new entry function then leaves one return.
fn wrap_if_it_returns_early(editor: &mut Editor, function: &Function) -> Result<()> {
    let module = editor.module;
    let blocks = &module.bodies()?.blocks[function.blocks.clone()];
    if blocks.iter().filter(|it| module.at(it.terminator).is(Op::Return)).count() < 2 {
        return Ok(());
    }
    let head = module.at(function.words.start);
    let ([void, outer, _, signature], [inner, label, result]) = (head.take()?, editor.fresh_ids());
    editor.substitute(head, |b| b.like(head, &[void, inner, 0, signature]));
    editor.add(Section::Functions, Op::Function, &[&[void, outer, 0, signature]]);
    editor.add(Section::Functions, Op::Label, &[&[label]]);
    editor.add(Section::Functions, Op::FunctionCall, &[&[void, result, inner]]);
    editor.add(Section::Functions, Op::Return, &[]);
    editor.add(Section::Functions, Op::FunctionEnd, &[]);
    Ok(())
}
