//! `vkmend fixes`: lists the fixes that are kept for each program, and removes, packs and adds them.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::SystemTime;

use anyhow::{Context, Result, anyhow, bail, ensure};
use indicatif::HumanDuration;
use serde_json::{Value, json};
use vkmend_formats::fixes::Pack;
use vkmend_formats::rules::{Rule, program_key};
use vkmend_host::files::read_module;
use vkmend_host::fixes::{forget_effect, last_effect};
use vkmend_host::replacement::filed_under;
use vkmend_host::{rules, tools};

use crate::judge;
use crate::launch::fixes::{self, Fix, FixKind};
use crate::ui::{Cannot, joined, table};

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub(crate) struct Args {
    #[command(subcommand)]
    verb: Option<Verb>,
    /// Print the list as JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Verb {
    /// Remove a fix
    Remove {
        /// Its id, or the start of that
        id: String,
    },
    /// Print a program's fixes as one file, for another user to add
    Pack {
        /// Its file's name
        program: String,
    },
    /// Show what a packed file holds, and add that to its program's fixes
    Add {
        file: PathBuf,
        /// Do not ask first
        #[arg(long)]
        yes: bool,
    },
}

pub(crate) fn run(args: Args) -> Result<ExitCode> {
    let kept = fixes::all()?;
    match args.verb {
        None if args.json => {
            println!(
                "{:#}",
                json!({ "version": 1, "fixes": Value::from_iter(kept.iter().map(as_json)) })
            );
        }
        None => list(&kept),
        Some(Verb::Remove { id }) => remove(&kept, &id)?,
        Some(Verb::Pack { program }) => println!("{}", pack(&kept, &program)?.encode()?),
        Some(Verb::Add { file, yes }) => add(&kept, &file, yes)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn list(kept: &[Fix]) {
    if kept.is_empty() {
        return eprintln!(
            "vkmend: no fix is kept; `--save` on check, verify, bisect or edit keeps one"
        );
    }
    let row = |fix: &Fix| {
        let age = last_effect(fix.id).map(|time| HumanDuration(time.elapsed().unwrap_or_default()));
        let effect = age.map_or("never".into(), |age| format!("{age} ago"));
        [fix.program.clone(), fix.id.short(), effect, fix.to_string()]
    };
    table::print(&["program", "id", "took effect", "fix"], kept.iter().map(row));
}

fn as_json(fix: &Fix) -> Value {
    let (rule, edit) = match &fix.kind {
        FixKind::Rule(rule) => (Some(rule.to_string()), None),
        FixKind::Edit(shader, _) => (None, Some(shader.to_string())),
    };
    let since_1970 =
        last_effect(fix.id).and_then(|it| it.duration_since(SystemTime::UNIX_EPOCH).ok());
    json!({
        "program": fix.program,
        "id": fix.id.short(),
        "rule": rule,
        "edit": edit,
        "took_effect": since_1970.map(|time| time.as_secs()),
    })
}

fn remove(kept: &[Fix], id: &str) -> Result<()> {
    let start = id.trim().to_lowercase();
    let mut meant = kept.iter().filter(|it| !start.is_empty() && it.id.short().starts_with(&start));
    let fix = meant
        .next()
        .with_context(|| format!("there is no fix {id:?}; `vkmend fixes` lists them"))?;
    ensure!(meant.all(|other| other.id == fix.id), "the ids of several fixes start with {id:?}");
    let programs = match &fix.kind {
        FixKind::Rule(rule) => {
            rules::remove(&fixes::rules_file()?, rule)?;
            joined(&rule.executables, " and ")
        }
        FixKind::Edit(_, files) => {
            let texts = files.text.iter().flat_map(|it| [&it.path, &it.compiled, &it.previous]);
            for path in files.binary.iter().chain(texts).chain([&files.original]) {
                if path.exists() {
                    fs::remove_file(path).cannot("remove", path)?;
                }
            }
            fix.program.clone()
        }
    };
    forget_effect(fix.id);
    eprintln!("vkmend: removed from {programs}: {fix}");
    Ok(())
}

fn pack(kept: &[Fix], program: &str) -> Result<Pack> {
    let mut pack =
        Pack { program: program_key(program), rules: Vec::new(), edits: BTreeMap::new() };
    for fix in kept.iter().filter(|fix| fix.program == pack.program) {
        match &fix.kind {
            FixKind::Rule(rule) => {
                pack.rules.push(Rule { executables: vec![fix.program.clone()], ..*rule.clone() });
            }
            FixKind::Edit(shader, files) => {
                let file =
                    files.modules().next().with_context(|| format!("{fix} is not compiled"))?;
                pack.edits.insert(shader.clone(), read_module(file).cannot("read", file)?);
            }
        }
    }
    ensure!(
        !(pack.rules.is_empty() && pack.edits.is_empty()),
        "no fix is kept for {program:?}; `vkmend fixes` lists them"
    );
    Ok(pack)
}

fn add(kept: &[Fix], file: &Path, is_confirmed: bool) -> Result<()> {
    let Pack { program, rules, edits } = Pack::decode(&tools::read_source(file)?)
        .map_err(|why| anyhow!("{}: {why}", file.display()))?;
    println!("Fixes for {program}, and for no other program:");
    rules.iter().for_each(|rule| print!("\n{rule}"));
    for (shader, code) in &edits {
        let is_rival = |fix: &Fix| {
            fix.program == program_key(&program)
                && matches!(&fix.kind, FixKind::Edit(own, _) if *own == filed_under(shader.clone()))
        };
        let rival = if kept.iter().any(is_rival) { ", and of the edit that you keep" } else { "" };
        println!(
            "\nAn edit: {} bytes of code to run in place of shader {shader}{rival}",
            4 * code.len()
        );
    }
    if !is_confirmed && !judge::confirm("add them?")? {
        bail!("nothing was added; --yes adds them without asking");
    }

    for rule in &rules {
        rules::keep(&fixes::rules_file()?, rule)?;
    }
    for (shader, code) in &edits {
        fixes::keep_edit(&fixes::config_dir()?, &program, shader.clone(), (code, None))?;
    }
    eprintln!("vkmend: they are kept for {program}");
    Ok(())
}
