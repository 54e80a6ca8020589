//! The line that a user is shown for an instruction.

use vkmend_host::tools;
use vkmend_passes::check::{MARK, debug_line, marked};
use vkmend_spirv::Module;

const NEARBY: usize = 50;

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
    let (plain, marked) = (Vec::from_iter(plain.lines()), Vec::from_iter(marked.lines()));
    let first = plain.iter().zip(&marked).position(|(plain, marked)| plain != marked)?;
    // The mark may have moved a temporary, and so the lines before its own.
    let own = marked[first..].iter().find(|it| it.contains(MARK) && !plain.contains(it));
    let nearest = own.and_then(|own| {
        plain[first..].iter().take(NEARBY).min_by_key(|it| strsim::levenshtein(it, own))
    });
    Some(nearest.unwrap_or(&plain[first]).trim().into())
}

fn assembly(code: &[u32], offset: usize) -> Option<String> {
    let (text, ending) =
        (tools::disassemble_with_offsets(code).ok()?, format!("; {:#010x}", 4 * offset));
    text.lines().find_map(|line| Some(line.strip_suffix(&ending)?.trim().into()))
}
