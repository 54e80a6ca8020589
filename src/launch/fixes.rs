//! The fixes that the user keeps, and which of them a run had no use for.

use std::path::{Path, PathBuf};
use std::{fmt, fs};

use anyhow::{Context, Result};
use vkmend_formats::fixes::{Sketch, edit_id};
use vkmend_formats::record::Process;
use vkmend_formats::rules::{Rule, file_name, program_key, rule_id};
use vkmend_formats::{Digest, Subject};
use vkmend_host::files::write_atomically;
use vkmend_host::replacement::{Files, Folder, filed_under};
use vkmend_host::{env, fixes, rules};

use crate::ui::{Cannot, joined, one_line};

/// Of the fixes that matched nothing, and of the shaders of one.
const MOST_TOLD: usize = 10;
const MOST_NAMED: usize = 3;

pub(crate) struct Fix {
    pub id: Digest,
    /// As [`program_key`] has it.
    pub program: String,
    pub kind: FixKind,
}

pub(crate) enum FixKind {
    Rule(Box<Rule>),
    Edit(Subject, Files),
}

pub(crate) fn config_dir() -> Result<PathBuf> {
    env::config_dir().context("no home folder: set XDG_CONFIG_HOME")
}

pub(crate) fn rules_file() -> Result<PathBuf> {
    env::user_rules().context("no home folder: set XDG_CONFIG_HOME")
}

/// By program, and its rules in their order before its edits.
pub(crate) fn all() -> Result<Vec<Fix>> {
    let file = match rules::read(&rules_file()?) {
        Err(error) if error.is_not_found() => Default::default(),
        other => other?,
    };
    let mut all = Vec::new();
    for rule in file.rules() {
        all.extend(rule.executables.iter().map(|name| Fix {
            id: rule_id(name, rule),
            program: program_key(name),
            kind: FixKind::Rule(rule.clone().into()),
        }));
    }
    for entry in fs::read_dir(fixes::all_edits(&config_dir()?)).into_iter().flatten().flatten() {
        let program = entry.file_name().to_string_lossy().into_owned();
        // The layer looks in no other.
        let folder = Some(entry.path()).filter(|_| program == program_key(&program));
        all.extend(Folder::default().with_kept(folder.as_deref()).subjects.into_iter().map(
            |(it, files)| Fix {
                id: edit_id(&program, &it),
                program: program.clone(),
                kind: FixKind::Edit(it, files),
            },
        ));
    }
    all.sort_by(|a, b| a.program.cmp(&b.program));
    Ok(all)
}

/// Keeps `code` in place of a shader, with the `original` that it was made from if that is known.
/// Returns the folder that it is in.
pub(crate) fn keep_edit(
    config_dir: &Path,
    program: &str,
    shader: Subject,
    (code, original): (&[u32], Option<&[u32]>),
) -> Result<PathBuf> {
    let folder = fixes::edits_in(config_dir, program)
        .with_context(|| format!("{program:?} is not a program's name"))?;
    let shader = filed_under(shader);
    let (file, beside) =
        (folder.join(format!("{shader}.spv")), Files::original_of(&folder, &shader));
    let write = |path: &Path, code: &[u32]| {
        let bytes: &[u8] = bytemuck::cast_slice(code);
        // A new date alone would make the program compile its shaders afresh.
        let is_there = fs::read(path).is_ok_and(|old| old == bytes);
        if is_there { Ok(()) } else { write_atomically(path, bytes).cannot("write", path) }
    };
    fs::create_dir_all(&folder).cannot("make", &folder)?;
    match original {
        Some(original) => write(&beside, original)?,
        None => _ = fs::remove_file(beside),
    }
    write(&file, code).map(|()| folder)
}

impl Fix {
    /// Those that it singles out by id or by Direct3D name.
    fn shaders(&self) -> Vec<Subject> {
        match &self.kind {
            FixKind::Rule(rule) => {
                let names = rule.debug_strings.iter().map(|it| Subject::parse(&it.to_lowercase()));
                rule.shaders.iter().map(|&id| id.into()).chain(names.flatten()).collect()
            }
            FixKind::Edit(shader, _) => vec![shader.clone()],
        }
    }

    /// Why it was of no use to `processes`, which are its program's, if it was of none.
    fn idleness(&self, processes: &[&Process]) -> Option<String> {
        let sent = Vec::from_iter(processes.iter().flat_map(|process| &process.sketches));
        let is_matched = match &self.kind {
            FixKind::Rule(_) => processes.iter().any(|it| it.matched.contains(&self.id)),
            FixKind::Edit(shader, _) => sent.iter().any(|it| {
                let widest = Subject::widest(it.id, it.name.as_deref());
                *shader == it.id.into() || *shader == filed_under(widest)
            }),
        };
        if is_matched || sent.is_empty() {
            return None;
        }
        if let FixKind::Rule(rule) = &self.kind {
            let devices = processes.iter().flat_map(|process| &process.devices);
            let objections: Option<Vec<_>> = devices.map(|it| rule.objection(it)).collect();
            if let Some(key) = objections.and_then(|mut all| all.pop()) {
                return Some(format!("matched nothing: its {key} differs"));
            }
        }
        let succeeded = |shader: Subject| {
            let (Sketch { id, name, .. }, likeness) =
                fixes::recall(shader.clone())?.successor(&sent)?;
            let (name, percent) =
                (one_line(name.as_deref().unwrap_or("-")), (likeness * 100.0).floor());
            Some(format!(
                "\n  {id}  {name}  is {percent}% like {shader}, and may have taken its place"
            ))
        };
        let successors = self.shaders().into_iter().filter_map(succeeded).take(MOST_NAMED);
        Some(format!("matched no shader{}", joined(successors, "")))
    }
}

impl fmt::Display for Fix {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let rule = match &self.kind {
            FixKind::Edit(shader, _) => return write!(f, "an edit of {shader}"),
            FixKind::Rule(rule) => rule,
        };
        let shaders = match &self.shaders()[..] {
            _ if !rule.looks_at_shaders() => "every shader".into(),
            [] => "some shaders".into(),
            [only] => only.to_string(),
            several => format!("{} shaders", several.len()),
        };
        write!(f, "{} for {shaders}", rule.change)?;
        if !rule.drivers.is_empty() {
            let words = [
                " on".into(),
                joined(&rule.drivers, " or "),
                joined(&rule.driver_versions, " or "),
            ];
            f.write_str(words.join(" ").trim_end())?;
        }
        Ok(())
    }
}

/// Tells of each of `fixes` that matched nothing, although its program sent shaders and has ended.
pub(crate) fn idle(fixes: &[Fix], processes: &[Process]) -> Option<String> {
    let message = |fix: &Fix| {
        let own = processes.iter().filter(|it| program_key(&it.executable) == fix.program);
        let own = Some(Vec::from_iter(own)).filter(|own| own.iter().all(|it| !it.running))?;
        let (why, program) = (fix.idleness(&own)?, one_line(file_name(&own.first()?.executable)));
        Some(format!(
            "{program}'s kept fix {} ({}) {why}",
            fix.id.short(),
            one_line(&fix.to_string())
        ))
    };
    let mut lines = Vec::from_iter(fixes.iter().filter_map(message));
    if lines.len() > MOST_TOLD {
        let more = lines.drain(MOST_TOLD..).count();
        lines.push(format!("so did {more} more"));
    }
    let advice = "`vkmend fixes` says when each last took effect, and removes one";
    (!lines.is_empty()).then(|| format!("{}\n{advice}", lines.join("\n")))
}
