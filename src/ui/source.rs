//! The lines that a user is shown for instructions.

use std::collections::{BTreeMap, HashMap};

use vkmend_host::tools;
use vkmend_passes::check::{debug_line, numbered};
use vkmend_spirv::{Flow, Id, Instruction, Module, Op};

/// How far apart a line may be in two texts of one shader.
const NEARBY: usize = 50;

/// A module as the GLSL that `edit` opens, or else as assembly.
pub(crate) struct Listing {
    lines: Vec<String>,
    /// By an instruction's offset: an index of those.
    places: BTreeMap<usize, usize>,
}

impl Listing {
    pub(crate) fn of(module: &Module) -> Self {
        glsl(module).unwrap_or_else(|| assembly(module))
    }

    /// With its number.
    pub(crate) fn line(&self, offset: usize) -> Option<(usize, &str)> {
        self.places.get(&offset).and_then(|&index| Some((index + 1, self.lines.get(index)?.trim())))
    }
}

/// The file and the number of an instruction's line, where the module says them, and its text: the
/// author's, or else the listing's.
pub(crate) fn line(code: &[u32], offset: usize) -> (Option<String>, Option<String>) {
    let Ok(module) = Module::new(code) else { return (None, None) };
    let own = debug_line(&module, offset).map(|it| (format!("{}:{}", it.file, it.number), it.text));
    let (place, text) = own.unzip();
    let listed = |listing: Listing| Some(listing.line(offset)?.1.into());
    (place, text.flatten().or_else(|| listed(glsl(&module)?)).or_else(|| listed(assembly(&module))))
}

/// What GLSL calls each id that has a name.
pub(crate) fn names(module: &Module) -> HashMap<Id, String> {
    let name = |it: Instruction| {
        let text = String::from_utf8_lossy(it.string(1).ok()?.0);
        (!text.is_empty()).then(|| (it.operands()[0], text.into()))
    };
    module.preamble().filter(|it| it.is(Op::Name)).filter_map(name).collect()
}

fn glsl(module: &Module) -> Option<Listing> {
    let lines = Vec::from_iter(tools::decompile(module.code()).ok()?.lines().map(String::from));
    let marked = tools::decompile_with_lines(&numbered(module)?).ok()?;
    let (mut marks, mut waiting, mut cursor) = (BTreeMap::new(), Vec::new(), 0);
    for line in marked.lines().map(str::trim) {
        if let Some(mark) = line.strip_prefix("#line ") {
            waiting.extend(mark.split(' ').next().and_then(|it| it.parse::<usize>().ok()));
        } else if line.len() > 1 && !lines.is_empty() {
            let index = twin(&lines, line, &mut cursor);
            // A function's head repeats the mark of its first statement.
            if !only_declares(line) {
                marks.extend(waiting.drain(..).map(|offset| (offset, index)));
            }
        }
    }

    // A value that gets no line of its own stands in the line that uses it.
    let (names, mut places, mut users) = (names(module), BTreeMap::new(), HashMap::new());
    let name = |id: Id| names.get(&id).cloned().unwrap_or(format!("_{id}"));
    for instruction in Vec::from_iter(module.functions()).into_iter().rev() {
        let Some((_, &next)) = marks.range(..=instruction.offset).next_back() else { continue };
        let is_declared = |id: &Id| lines[next].contains(&format!("{} = ", name(*id)));
        let used = instruction.result().filter(|it| !is_declared(it)).and_then(|it| users.get(&it));
        let index = used.copied().filter(|_| !instruction.is(Op::Phi)).unwrap_or(next);
        places.insert(instruction.offset, index);
        module.each_possible_use(instruction, |_, id| _ = users.insert(id, index));
    }
    // The marks bring a loop's step out of its head.
    let flow = Flow::of(module).ok()?;
    for &header in flow.order() {
        let Some(step) = flow[header].continue_target.filter(|&it| it != header) else { continue };
        let test = flow.successors(header).iter().map(|&it| flow.block(it));
        let mut own = [flow.block(header)]
            .into_iter()
            .chain(test)
            .flat_map(|it| places.range(it.start..it.end));
        if let Some((_, &head)) = own.find(|it| lines[*it.1].trim_start().starts_with("for (")) {
            places
                .range_mut(flow.block(step).start..flow.block(step).end)
                .for_each(|it| *it.1 = head);
        }
    }
    for variable in module.declarations().filter(|it| it.is_variable()) {
        let ending = format!(" {};", name(variable.result()?));
        places.extend(
            lines.iter().position(|it| it.ends_with(&ending)).map(|it| (variable.offset, it)),
        );
    }
    Some(Listing { lines, places })
}

/// Such a line comes between a branch and the marks of its test.
fn only_declares(line: &str) -> bool {
    line.ends_with(';')
        && line.contains(' ')
        && !line.contains(['=', '(', '+', '-'])
        && !line.starts_with("return")
}

/// The index of `line` among `lines`, which were made without marks. There a loop's start, test and
/// step are one line.
fn twin(lines: &[String], line: &str, cursor: &mut usize) -> usize {
    let nearby = *cursor..lines.len().min(*cursor + NEARBY);
    let core = line.strip_prefix("if (").and_then(|it| it.strip_suffix(')'));
    let core = core.unwrap_or(line.trim_end_matches(';'));
    let heads_it = |&it: &usize| {
        let head = lines[it].trim();
        (head.starts_with("for (") || head.starts_with("while ("))
            && (head.contains(core) || line == "for (;;)")
    };
    let mut ahead = nearby.clone().filter(|&it| lines[it].trim().len() > 1);
    if let Some(next) = ahead.next().filter(|&it| lines[it].trim() == line || heads_it(&it)) {
        *cursor = next + 1;
        return next;
    } else if let Some(head) = (0..*cursor).rev().find(heads_it) {
        return head;
    }
    // The marks bring these into a loop that has none.
    let is_extra = matches!(line, "else" | "break;" | "continue;");
    match ahead.find(|&it| lines[it].trim() == line).filter(|_| !is_extra) {
        Some(same) => std::mem::replace(cursor, same + 1).max(same),
        None => nearby
            .min_by_key(|&it| strsim::levenshtein(lines[it].trim(), line))
            .unwrap_or(lines.len() - 1),
    }
}

fn assembly(module: &Module) -> Listing {
    let (text, mut places) =
        (tools::disassemble_with_offsets(module.code()).unwrap_or_default(), BTreeMap::new());
    let lines = text.lines().enumerate().map(|(index, line)| {
        let (text, place) = line.rsplit_once("; 0x").unwrap_or((line, ""));
        places.extend(usize::from_str_radix(place, 16).map(|bytes| (bytes / 4, index)));
        text.into()
    });
    Listing { lines: lines.collect(), places }
}
