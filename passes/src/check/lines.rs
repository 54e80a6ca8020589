//! From an instruction to the line of source that it stands for.

use vkmend_spirv::{Id, Instruction, Module, Op, encode, encode_string};

/// The numbers of `DebugSource`, `DebugSourceContinued`, `DebugLine` and `DebugNoLine` in
/// NonSemantic.Shader.DebugInfo.100.
const SOURCE: u32 = 35;
const CONTINUED: u32 = 102;
const LINE: u32 = 103;
const NO_LINE: u32 = 104;

/// What GLSL shows around a value that is [`marked`].
pub const MARK: &str = "isinf(";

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

/// The module with a change that a decompiler shows first on the line of the instruction at
/// `offset`. It need not be valid.
pub fn marked(module: &Module, offset: usize) -> Option<Vec<u32>> {
    let (mut code, mut new) = (module.code().to_vec(), Vec::new());
    let (blamed, fresh) = (Instruction::at(module.code(), offset)?, module.bound());
    code[3] = fresh.checked_add(1)?;
    // A value goes through a function, which a decompiler writes around its expression.
    let mut wrap_operand = |user: Instruction, index: usize| {
        let value = *user.operands().get(index)?;
        encode(&mut new, Op::IsInf, &[&[module.type_id_of(value).ok()?, fresh, value]]);
        code[user.offset + 1 + index] = fresh;
        Some(())
    };
    let place = match (blamed.op()?, module.operation(blamed)) {
        (Op::Variable, _) => {
            let id = blamed.result()?;
            let is_name = |it: &Instruction| it.is(Op::Name) && it.operands().first() == Some(&id);
            encode(&mut new, Op::Name, &[&[id], &encode_string("vkmend_marked")]);
            let name = module.preamble().find(is_name);
            name.map_or(module.functions_offset(), Instruction::end)
        }
        (Op::Store, _) => wrap_operand(blamed, 1).map(|()| offset)?,
        (_, Some(value)) => {
            code[offset + 2] = fresh;
            encode(&mut new, Op::IsInf, &[&[value.type_id, value.result, fresh]]);
            blamed.end()
        }
        (Op::LoopMerge | Op::Branch | Op::BranchConditional, _) => {
            let test = module.instructions_from(offset).find(|it| it.is(Op::BranchConditional))?;
            wrap_operand(test, 0)?;
            let bodies = module.bodies().ok()?;
            bodies.blocks[bodies.block_at(test.offset)?].tail
        }
        _ => {
            code.drain(offset..blamed.end());
            offset
        }
    };
    code.splice(place..place, new);
    Some(code)
}
