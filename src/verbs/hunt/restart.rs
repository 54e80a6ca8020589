//! A hunt that starts the program anew for each question.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use tempfile::NamedTempFile;
use vkmend_formats::ShaderId;
use vkmend_formats::dump::Fact;
use vkmend_formats::live::{ShaderList, ShaderUse};
use vkmend_formats::marks::{Marks, VERSION};
use vkmend_formats::record::Process;
use vkmend_formats::rules::file_name;
use vkmend_host::files::read_module;
use vkmend_host::process::Exit;
use vkmend_host::record::{self, Detail};
use vkmend_host::{dump, env};
use vkmend_passes::{hide, paint};

use super::{Args, Hunt, OTHER_ANSWERS};
use crate::judge::seconds;
use crate::launch::child::{self, Wait};
use crate::launch::layer;
use crate::launch::settings::Settings;
use crate::launch::shaders::{Listed, read_dump};
use crate::launch::state::state_dir;
use crate::ui::{Cannot, joined, quoted};

#[derive(clap::Args)]
#[command(next_help_heading = "With a restart for each question")]
pub(super) struct Restarts {
    /// Stop each run after this long: for a program that never exits
    #[arg(long, value_name = "SECONDS", value_parser = seconds, requires = "command")]
    timeout: Option<Duration>,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    wait: Wait,
    /// The program and its arguments; by default, the one that runs under --live
    #[arg(value_name = "CMD", last = true, help_heading = "Arguments")]
    command: Vec<OsString>,
}

impl Restarts {
    pub(super) fn has_program(&self) -> Result<bool> {
        if let (Some(flag), []) = (self.settings.flags().first(), &self.command[..]) {
            bail!("{} needs a program to start: put that after --", flag.display());
        }
        Ok(!self.command.is_empty())
    }

    fn command(&self, settings: Settings) -> Result<Command> {
        let mut command = child::command(&self.command);
        settings.apply(&mut command).map(|()| command)
    }

    fn run(&self, command: &mut Command) -> Result<(Exit, NamedTempFile)> {
        child::echo(command, self.wait, self.timeout).cannot("run", &self.command[0])
    }
}

pub(super) fn run(args: &Args) -> Result<ExitCode> {
    let (restarts, folder) = (&args.restarts, tempfile::tempdir()?);
    let settings = restarts.settings.clone().resolve()?;
    let [dump, record, marks] = ["dump", "record", "marks.json"].map(|it| folder.path().join(it));

    eprintln!("vkmend: a first run, with nothing changed, to see the shaders");
    let mut command =
        restarts.command(Settings { dump: Some(dump.clone()), ..settings.clone() })?;
    layer::record_in(&mut command, &record, Detail::EveryShader)?;
    restarts.run(&mut command)?;
    let listing = listing(&dump)?;

    let hunt = Hunt::new(args, &listing)?;
    let mark = if args.hide { hide } else { paint };
    let suspects = hunt.suspects(|shader| {
        let code = read_module(&dump::original(&dump, shader.id)).unwrap_or_default();
        shader.stages.iter().any(|&stage| mark(&code, stage).is_ok())
    });
    let found = hunt.search(&suspects, |marked, question| {
        let shaders = marked.iter().cloned().collect();
        let json = serde_json::to_vec(&Marks { version: VERSION, hide: args.hide, shaders })?;
        fs::write(&marks, json).cannot("write", &marks)?;
        let mut command = restarts.command(settings.clone())?;
        layer::show_to_steam(command.env(env::MARKS, &marks), folder.path());
        let (Exit { status, .. }, output) = restarts.run(&mut command)?;
        // As a shell has it.
        let status = status.code().or(status.signal().map(|number| 128 + number)).unwrap_or(1);
        let variables =
            [(env::OUTPUT, output.path().into()), (env::STATUS, status.to_string().into())];
        args.judge.ask_with(question, &OTHER_ANSWERS, &variables)
    })?;
    let Some(variant) = found.and_then(|found| hunt.describe(&found).pop()) else {
        return Ok(ExitCode::FAILURE);
    };
    advise(variant, &dump, &record::read(&record)?, restarts, &settings)?;
    Ok(ExitCode::SUCCESS)
}

/// The shaders that were in a pipeline. Whether one was ever bound is not known.
fn listing(dump: &Path) -> Result<ShaderList> {
    let mut partners = BTreeMap::<ShaderId, BTreeSet<ShaderId>>::new();
    for compile in dump::compiles(dump).iter().filter(|it| matches!(it.fact, Fact::Ms(_))) {
        for &id in &compile.shaders {
            partners.entry(id).or_default().extend(compile.shaders.iter().filter(|&&it| it != id));
        }
    }
    ensure!(
        !partners.is_empty(),
        "the layer saw no pipeline in that run. A launcher that leaves its game running needs --wait, \
         and `vkmend doctor` says whether the layer loads"
    );
    let all = BTreeMap::from_iter(read_dump(dump)?.into_iter().map(|it| (it.id, it)));
    let in_use = |(id, partners): (&ShaderId, &BTreeSet<ShaderId>)| {
        let Listed { id, name, stages, bytes, passes, .. } = all.get(id)?.clone();
        let partners = partners.iter().filter_map(|it| Some((*all.get(it)?.stages.first()?, *it)));
        Some(ShaderUse {
            id,
            name,
            compile_time: None,
            stages,
            bytes: bytes as usize,
            chosen: String::new(),
            applied: passes,
            is_replaced: false,
            binds: 0,
            was_bound: true,
            drawn_with: partners.collect(),
            needs_restart: None,
        })
    };
    Ok(ShaderList {
        shaders: partners.iter().filter_map(in_use).collect(),
        ..ShaderList::default()
    })
}

/// Keeps a copy of the shader, since the dump goes with the hunt.
fn advise(
    shader: &ShaderUse,
    dump: &Path,
    processes: &[Process],
    restarts: &Restarts,
    settings: &Settings,
) -> Result<()> {
    let copy = dump::original(&state_dir("culprits")?, shader.id);
    fs::copy(dump::original(dump, shader.id), &copy).cannot("write", &copy)?;
    let sender = processes.iter().find(|process| process.shaders.contains(&shader.id));
    let save = sender.map(|it| format!(" --save --program {}", quoted(file_name(&it.executable))));
    println!("to edit it:  vkmend edit{} {}", save.unwrap_or_default(), quoted(copy));

    let wait = Vec::from_iter(restarts.wait.wait.then(|| "--wait".into()));
    let words = [settings.flags(), wait, vec!["--".into()], restarts.command.clone()].concat();
    let words = joined(words.iter().map(quoted), " ");
    println!("to check it: vkmend check --shader {} {words}", quoted(shader.subject().to_string()));
    Ok(())
}
