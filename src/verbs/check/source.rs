//! The line that a user is shown for an instruction.

use vkmend_host::tools;
use vkmend_passes::check::{debug_line, marked};
use vkmend_spirv::Module;

/// Its file and number, where the module says them, and its text: the author's, or else the GLSL
/// that `edit` opens, or else assembly.
pub(super) fn line(code: &[u32], offset: usize) -> (Option<String>, Option<String>) {
    let Ok(module) = Module::new(code) else { return (None, None) };
    let (place, text) = debug_line(&module, offset)
        .map(|it| (format!("{}:{}", it.file, it.number), it.text))
        .unzip();
    let text = text.flatten().or_else(|| glsl(&module, offset)).or_else(|| assembly(code, offset));
    (place, text)
}

fn glsl(module: &Module, offset: usize) -> Option<String> {
    // What is wrong with a declaration does not show there.
    if offset < module.functions_offset() && !module.at(offset).is_variable() {
        return None;
    }
    let plain = tools::decompile(module.code()).ok()?;
    let marked = tools::decompile(&marked(module, offset)?).ok()?;
    let (line, _) = plain.lines().zip(marked.lines()).find(|(plain, marked)| plain != marked)?;
    Some(line.trim().into())
}

fn assembly(code: &[u32], offset: usize) -> Option<String> {
    let (text, ending) =
        (tools::disassemble_with_offsets(code).ok()?, format!("; {:#010x}", 4 * offset));
    text.lines().find_map(|line| Some(line.strip_suffix(&ending)?.trim().into()))
}
