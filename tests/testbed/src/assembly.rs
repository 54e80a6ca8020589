//! SPIR-V assembly without its skeleton.
//!
//! Lines may come in any order of sections. Those outside any function that declare nothing are the
//! body of `%main`, after `%start = OpLabel`. What is used and not defined comes from
//! `prelude.spvasm`. The memory model, entry point and execution mode are supplied if absent, and
//! each entry point that lists no variable gets them all. Text that has `OpCapability Shader` is a
//! whole module, and is left as it is.

use std::collections::{BTreeMap, BTreeSet};

const PRELUDE: &str = include_str!("prelude.spvasm");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Section {
    Capability,
    Extension,
    Import,
    MemoryModel,
    EntryPoint,
    Mode,
    Source,
    Name,
    Annotation,
    Global,
    /// The variables of `%main`, what points to words, and the rest of its body.
    Local,
    Pointer,
    Body,
    Function,
}

/// A whole module, with numbers for ids.
pub struct Assembly {
    pub text: String,
    /// What the source called each id.
    pub names: BTreeMap<u32, String>,
}

impl Assembly {
    /// `model` is the execution model of the entry point that is supplied.
    pub fn new(source: &str, spirv_minor: u8, model: &str) -> Self {
        let mut lines = lines(source);
        if !lines.iter().any(|line| *line == ["OpCapability", "Shader"]) {
            lines = Module::new(lines, spirv_minor, model).finish();
        }
        let number = |word: &str| word.strip_prefix('%')?.parse::<u32>().ok();
        let taken = BTreeSet::from_iter(lines.iter().flatten().filter_map(|word| number(word)));
        let (mut free, mut ids) = ((1..).filter(|id| !taken.contains(id)), BTreeMap::new());
        for word in lines.iter_mut().flatten() {
            if word.starts_with('%') && number(word).is_none() {
                let id = ids.entry(word[1..].to_owned()).or_insert_with(|| free.next().unwrap());
                *word = format!("%{id}");
            }
        }
        let text = lines.iter().map(|line| line.join(" ") + "\n").collect();
        Self { text, names: ids.into_iter().map(|(name, id)| (id, name)).collect() }
    }
}

type Line = Vec<String>;

/// The words of each instruction, without comments. A string is one word.
fn lines(text: &str) -> Vec<Line> {
    let split = |line: &str| {
        let mut quoted = false;
        let words = line.split(|letter| {
            quoted ^= letter == '"';
            letter == ' ' && !quoted
        });
        let words = words.filter(|word| !word.is_empty()).take_while(|it| !it.starts_with(';'));
        words.map(String::from).collect::<Line>()
    };
    text.lines().map(split).filter(|line| !line.is_empty()).collect()
}

fn result(line: &Line) -> Option<&String> {
    line.first().filter(|word| word.starts_with('%'))
}

fn opcode(line: &Line) -> &str {
    &line[if result(line).is_some() { 2 } else { 0 }]
}

/// For a line outside any function.
fn section(line: &Line) -> Section {
    match opcode(line) {
        "OpCapability" => Section::Capability,
        "OpExtension" => Section::Extension,
        "OpExtInstImport" => Section::Import,
        "OpMemoryModel" => Section::MemoryModel,
        "OpEntryPoint" => Section::EntryPoint,
        "OpExecutionMode" | "OpExecutionModeId" => Section::Mode,
        "OpString" | "OpSource" => Section::Source,
        "OpName" | "OpMemberName" => Section::Name,
        "OpVariable" | "OpUntypedVariableKHR" if line[4] == "Function" => Section::Local,
        "OpVariable" | "OpUntypedVariableKHR" => Section::Global,
        op if op.contains("Decorat") => Section::Annotation,
        op if op.starts_with("OpType") || op.contains("Constant") => Section::Global,
        _ => Section::Body,
    }
}

struct Module {
    minor: u8,
    prelude: Vec<Line>,
    defined: BTreeSet<String>,
    lines: Vec<(Section, Line)>,
}

impl Module {
    fn new(source: Vec<Line>, minor: u8, model: &str) -> Self {
        let defined = source.iter().filter_map(result).cloned().collect();
        let mut module = Self { minor, prelude: lines(PRELUDE), defined, lines: Vec::new() };
        let has = |op| source.iter().any(|line| opcode(line).starts_with(op));
        let (has_model, has_entry) = (has("OpMemoryModel"), has("OpEntryPoint"));
        let is_sized = source.iter().flatten().any(|word| word.starts_with("LocalSize"));
        let has_main = !module.defined.insert("%main".into());

        module.supply("OpCapability Shader");
        if !has_model {
            module.supply("OpMemoryModel Logical GLSL450");
        }
        if !has_entry {
            module.supply(&format!("OpEntryPoint {model} %main \"main\""));
            match model {
                "GLCompute" if !is_sized => module.supply("OpExecutionMode %main LocalSize 1 1 1"),
                "Fragment" => module.supply("OpExecutionMode %main OriginUpperLeft"),
                _ => {}
            }
        }
        // Among the types and constants, `OpUndef` and `OpExtInst` are those that precede the last.
        let (mut in_function, mut sorted) = (false, Vec::new());
        for line in source {
            in_function |= opcode(&line) == "OpFunction";
            let section = if in_function { Section::Function } else { section(&line) };
            in_function &= opcode(&line) != "OpFunctionEnd";
            sorted.push((section, line));
        }
        let last_global = sorted.iter().rposition(|(section, _)| *section == Section::Global);
        for (section, line) in &mut sorted[..last_global.unwrap_or(0)] {
            if *section == Section::Body && matches!(opcode(line), "OpUndef" | "OpExtInst") {
                *section = Section::Global;
            }
        }
        // Globals go first, since what the others take from the prelude may be built on them.
        sorted.sort_by_key(|(section, _)| *section != Section::Global);
        for (section, line) in sorted {
            module.add(section, line);
        }
        if !has_main {
            module.wrap_main();
        }
        module
    }

    fn supply(&mut self, text: &str) {
        let line = lines(text).remove(0);
        if !self.lines.iter().any(|(_, known)| *known == line) {
            self.add(section(&line), line);
        }
    }

    fn add(&mut self, section: Section, line: Line) {
        for id in line.iter().filter(|word| word.starts_with('%')) {
            if self.defined.insert(id.clone()) {
                self.define(id);
            }
        }
        self.lines.push((section, line));
    }

    fn define(&mut self, id: &str) {
        let is_about = |line: &&Line| result(line).unwrap_or(&line[1]) == id;
        let known: Vec<Line> = self.prelude.iter().filter(is_about).cloned().collect();
        if known.is_empty() {
            return self.define_by_name(id);
        }
        for line in known {
            self.add(section(&line), line);
        }
        match id {
            "%uchar" | "%char" => self.supply("OpCapability Int8"),
            "%ushort" | "%short" => self.supply("OpCapability Int16"),
            "%ulong" | "%long" => self.supply("OpCapability Int64"),
            "%half" => self.supply("OpCapability Float16"),
            "%double" => self.supply("OpCapability Float64"),
            "%words" | "%storages" if self.minor < 3 => {
                self.supply("OpExtension \"SPV_KHR_storage_buffer_storage_class\"");
            }
            _ => {}
        }
    }

    fn define_by_name(&mut self, id: &str) {
        let (section, text) = match id[1..].split_once('_') {
            _ if id == "%start" => return,
            Some(("ptr", rest)) => {
                (Section::Global, format!("OpTypePointer {}", rest.replacen('_', " %", 1)))
            }
            Some(("word", index)) => (
                Section::Pointer,
                format!("OpAccessChain %ptr_StorageBuffer_uint %words %uint_0 %uint_{index}"),
            ),
            Some((ty, value)) if value.trim_start_matches('n').starts_with(char::is_numeric) => {
                let value = value.replace('n', "-").replace('_', ".");
                (Section::Global, format!("OpConstant %{ty} {value}"))
            }
            _ => panic!("{id} is not defined, here or in the prelude"),
        };
        self.add(section, lines(&format!("{id} = {text}")).remove(0));
    }

    fn wrap_main(&mut self) {
        let last = self.lines.iter().rfind(|(section, _)| *section == Section::Body);
        let is_ended = last.is_some_and(|(_, line)| {
            let ends =
                ["OpReturn", "OpUnreachable", "OpBranch", "OpSwitch", "OpKill", "OpTerminate"];
            ends.iter().any(|end| opcode(line).starts_with(end))
        });
        // The sort is stable, so these come after the other globals and the rest of the body.
        for line in lines("%main = OpFunction %void None %Main\n%start = OpLabel") {
            self.add(Section::Global, line);
        }
        for line in lines(if is_ended { "OpFunctionEnd" } else { "OpReturn\nOpFunctionEnd" }) {
            self.add(Section::Body, line);
        }
    }

    fn finish(mut self) -> Vec<Line> {
        let is_listed = |(section, line): &&(Section, Line)| {
            *section == Section::Global
                && opcode(line).contains("Variable")
                && (self.minor >= 4 || line[4] == "Input" || line[4] == "Output")
        };
        let interface =
            Line::from_iter(self.lines.iter().filter(is_listed).map(|it| it.1[0].clone()));
        for (section, line) in &mut self.lines {
            if *section == Section::EntryPoint && line.len() == 4 {
                line.extend_from_slice(&interface);
            }
        }
        self.lines.sort_by_key(|(section, _)| *section);
        self.lines.into_iter().map(|(_, line)| line).collect()
    }
}
