//! From an instruction to the line of source that it stands for.

use vkmend_spirv::{Id, Instruction, Module, Op};

use super::prepare::number_instructions;

/// The numbers of `DebugSource`, `DebugSourceContinued`, `DebugLine` and `DebugNoLine` in
/// NonSemantic.Shader.DebugInfo.100.
const SOURCE: u32 = 35;
const CONTINUED: u32 = 102;
const LINE: u32 = 103;
const NO_LINE: u32 = 104;

pub struct DebugLine {
    pub file: String,
    pub number: u32,
    /// If the module holds its source.
    pub text: Option<String>,
}

/// What the module's own debug information says of the instruction at `offset`.
pub fn debug_line(module: &Module, offset: usize) -> Option<DebugLine> {
    let bodies = module.bodies().ok()?;
    let start = bodies.blocks[bodies.block_at(offset)?].start;
    let is_line = |it: &Instruction| {
        it.is(Op::Line)
            || it.is(Op::NoLine)
            || matches!(debug_info(module, *it), Some((LINE | NO_LINE, _)))
    };
    let line = module.within(start..offset).filter(is_line).last()?;
    let string = |id: Id| text_in(module.find(id).ok()?.filter(|it| it.is(Op::String))?, 1);
    let after = |first: Instruction| module.instructions_from(first.end());
    let (file, number, source) = match (debug_info(module, line), line.operands()) {
        (None, &[file, number, _]) => {
            let is_its =
                |it: &Instruction| it.is(Op::Source) && it.operands().get(2) == Some(&file);
            let source = module.preamble().find(is_its).and_then(|first| {
                let rest = after(first).take_while(|it| it.is(Op::SourceContinued));
                [text_in(first, 3)].into_iter().chain(rest.map(|it| text_in(it, 0))).collect()
            });
            (file, number, source)
        }
        (Some((LINE, &[source, number, ..])), _) => {
            let first = module.find(source).ok()??;
            let (SOURCE, &[file, ref text @ ..]) = debug_info(module, first)? else { return None };
            let rest = after(first).map_while(|it| match debug_info(module, it)? {
                (CONTINUED, &[text]) => Some(text),
                _ => None,
            });
            let source = text.iter().copied().chain(rest).map(string).collect();
            (file, module.literal(number).ok()?? as u32, source)
        }
        _ => return None,
    };
    let source: Option<String> = source;
    let text = source.and_then(|it| numbered_line(&it, number));
    Some(DebugLine { file: string(file)?, number, text })
}

fn text_in(instruction: Instruction, index: usize) -> Option<String> {
    Some(String::from_utf8_lossy(instruction.string(index).ok()?.0).into())
}

fn debug_info<'a>(module: &Module, instruction: Instruction<'a>) -> Option<(u32, &'a [u32])> {
    let ([_, _, _, number], operands) = instruction.split().ok()?;
    (instruction.is(Op::ExtInst) && module.is_debug_info(instruction)).then_some((number, operands))
}

/// The text of a line, as `#line` numbers them. glslang puts lines of its own first.
fn numbered_line(source: &str, wanted: u32) -> Option<String> {
    let (mut number, mut found) = (1_u32, None);
    for line in source.lines() {
        let stated = line.trim_start().strip_prefix("#line ");
        match stated.and_then(|it| it.split_whitespace().next()?.parse().ok()) {
            Some(stated) => number = stated,
            None => {
                found = if number == wanted { Some(line) } else { found };
                number = number.saturating_add(1);
            }
        }
    }
    found.map(|line| line.trim().into())
}

/// The module with a debug line before each instruction of the wanted blocks, whose number is that
/// one's offset.
pub fn numbered(module: &Module, is_wanted: impl Fn(usize) -> bool) -> Option<Vec<u32>> {
    module.edited(|editor| number_instructions(editor, is_wanted)).ok()?
}
