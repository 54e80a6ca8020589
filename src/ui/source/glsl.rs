//! Which line of spirv-cross's GLSL each instruction stands in.
//!
//! A second text has a `#line` mark for each instruction. Marks in a loop's head would give that
//! text another shape, so it has none there.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use vkmend_host::tools;
use vkmend_passes::check::numbered;
use vkmend_spirv::{Flow, Id, Module, Op};

use super::{Listing, names};

/// How far apart a line may be in the two texts.
const NEARBY: usize = 50;

/// By an instruction's offset: the index of a line.
type Places = BTreeMap<usize, usize>;

pub(super) fn listing(module: &Module) -> Option<Listing> {
    let lines = Vec::from_iter(tools::decompile(module.code()).ok()?.lines().map(String::from));
    let flow = Flow::of(module).ok()?;
    let loops = Vec::from_iter(
        flow.order().iter().copied().filter(|&it| flow[it].continue_target.is_some()),
    );
    let mut marks = marks_outside(&flow, &lines, &loops)?;
    let mut heads = heads(&flow, &lines, &loops, &marks);
    // This has its test and its step among its statements.
    heads.retain(|_, &mut line| lines[line].trim() != "for (;;)");
    if heads.len() < loops.len() {
        marks = marks_outside(&flow, &lines, &Vec::from_iter(heads.keys().copied()))?;
    }
    for (header, line) in heads {
        marks.extend(
            in_head(&flow, header, is_do(&lines[line]))
                .map(|it| (flow.block(it).start, end_of_do(&lines, line).unwrap_or(line))),
        );
    }
    Some(Listing { places: places(module, &lines, &marks)?, lines })
}

fn is_do(line: &str) -> bool {
    line.trim() == "do"
}

/// The line with the test of a `do` that starts at `line`.
fn end_of_do(lines: &[String], line: usize) -> Option<usize> {
    let end = format!("{}}} while", lines[line].strip_suffix("do")?);
    (line..lines.len()).find(|&it| lines[it].starts_with(&end))
}

/// The blocks of a loop's step and test.
fn in_head(flow: &Flow, header: usize, tests_last: bool) -> impl Iterator<Item = usize> {
    let leaves =
        |it: usize| flow[header].merge.is_some_and(|merge| flow.successors(it).contains(&merge));
    let test = match *flow.successors(header) {
        [next] if leaves(next) && flow[next].merge.is_none() => vec![header, next],
        _ => Vec::from_iter(leaves(header).then_some(header)),
    };
    test.into_iter()
        .filter(move |_| !tests_last)
        .chain(flow[header].continue_target.filter(|&it| it != header))
}

/// By a loop's header: the line at which it starts.
fn heads(flow: &Flow, lines: &[String], loops: &[usize], marks: &Places) -> BTreeMap<usize, usize> {
    let starts_a_loop = |&it: &usize| {
        let line = lines[it].trim_start();
        // A switch with no case is spelled as a loop.
        let repeats = |end: usize| !lines[end].ends_with("while(false);");
        line.starts_with("for (")
            || line.starts_with("while (")
            || end_of_do(lines, it).is_some_and(repeats)
    };
    let mut free = BTreeSet::from_iter((0..lines.len()).filter(starts_a_loop));
    let head = |&header: &usize| {
        let before = marks.range(..flow.block(header).start).next_back().map_or(0, |it| *it.1);
        let line = *free.range(before..).next()?;
        free.take(&line).map(|line| (header, line))
    };
    loops.iter().filter_map(head).collect()
}

/// The marks of all that is not in the head of one of these `loops`.
fn marks_outside(flow: &Flow, lines: &[String], loops: &[usize]) -> Option<Places> {
    let unmarked = BTreeSet::from_iter(loops.iter().flat_map(|&it| in_head(flow, it, false)));
    let code = numbered(flow.module, |block| !unmarked.contains(&block))?;
    let (mut marks, mut waiting, mut cursor) = (Places::new(), Vec::new(), 0);
    for line in tools::decompile_with_lines(&code).ok()?.lines().map(str::trim) {
        if let Some(mark) = line.strip_prefix("#line ") {
            waiting.extend(mark.split(' ').next().and_then(|it| it.parse::<usize>().ok()));
        } else if line.len() > 1 {
            let mut ahead =
                (cursor..lines.len()).take(NEARBY).filter(|&it| lines[it].trim().len() > 1);
            let next = ahead.clone().next();
            // The marks may bring these in, so one that is further on is not the same.
            let reach = if matches!(line, "else" | "break;" | "continue;") { 1 } else { NEARBY };
            let same = ahead.by_ref().take(reach).find(|&it| lines[it].trim() == line);
            cursor = same.map_or(cursor, |it| it + 1);
            // A function's head repeats the mark of its first statement.
            if let Some(index) = same.or(next).filter(|_| !only_declares(line)) {
                marks.extend(waiting.drain(..).map(|offset| (offset, index)));
            }
        }
    }
    Some(marks)
}

/// Such a line comes between a branch and the marks of its test.
fn only_declares(line: &str) -> bool {
    line.ends_with(';')
        && line.contains(' ')
        && !line.contains(['=', '(', '+', '-'])
        && !line.starts_with("return")
}

/// A value that gets no line of its own stands in the line that uses it.
fn places(module: &Module, lines: &[String], marks: &Places) -> Option<Places> {
    let (names, mut places, mut users) = (names(module), Places::new(), HashMap::new());
    let name = |id: Id| names.get(&id).cloned().unwrap_or(format!("_{id}"));
    for instruction in Vec::from_iter(module.functions()).into_iter().rev() {
        let Some((_, &next)) = marks.range(..=instruction.offset).next_back() else { continue };
        // A phi is a variable, which is written where its values come from.
        if instruction.is(Op::Phi) {
            places.insert(instruction.offset, next);
            continue;
        }
        let is_declared = |id: &Id| lines[next].contains(&format!("{} = ", name(*id)));
        let used = instruction.result().filter(|it| !is_declared(it)).and_then(|it| users.get(&it));
        let index = used.copied().unwrap_or(next);
        places.insert(instruction.offset, index);
        module.each_possible_use(instruction, |_, id| _ = users.insert(id, index));
    }
    for variable in module.declarations().filter(|it| it.is_variable()) {
        let ending = format!(" {};", name(variable.result()?));
        places.extend(
            lines.iter().position(|it| it.ends_with(&ending)).map(|it| (variable.offset, it)),
        );
    }
    Some(places)
}
