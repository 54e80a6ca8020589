//! `vkmend bisect --live`: the same search, with a question in place of each run.

use std::collections::{BTreeMap, HashSet};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use vkmend_formats::Subject;
use vkmend_formats::live::{Effect, Program, ShaderUse};
use vkmend_formats::rules::{Change, Shader};
use vkmend_host::files::write_atomically;
use vkmend_host::live::Client;
use vkmend_host::replacement::Folder;
use vkmend_host::rules::Sources;
use vkmend_host::{dump, fixes};
use vkmend_mend::Offline;
use vkmend_passes::PassSet;

use super::search::{self, Conclusion, Step};
use super::session::Session;
use super::state::State;
use super::survey::Survey;
use super::trial::{Run, Trial};
use crate::judge::{Answer, LiveJudge};
use crate::launch::cure::Keep;
use crate::launch::live::{self, Screen, Which};
use crate::launch::settings::Settings;
use crate::launch::shaders::{Listed, pick};
use crate::launch::state::state_dir;

#[derive(clap::Args)]
#[command(
    next_help_heading = "In a running program",
    mut_arg("judge", |arg| arg.requires("live")),
    mut_arg("program", |arg| arg.requires("live"))
)]
pub(super) struct Live {
    /// Search in the program that runs under `vkmend run --live`, with no restart
    #[arg(long, conflicts_with_all = ["command", "step", "restart", "Judge"])]
    #[arg(conflicts_with_all = ["passes", "rules", "replace", "dump", "code", "log", "log_file"])]
    pub live: bool,
    /// Try passes only on this shader, by id or name
    #[arg(long, value_name = "SHADER", value_delimiter = ',', requires = "live")]
    shader: Vec<String>,
    #[command(flatten)]
    which: Which,
    #[command(flatten)]
    judge: LiveJudge,
}

pub(super) fn run(args: Live, thorough: bool, keep: Keep) -> Result<ExitCode> {
    let mut screen = Screen::new(args.which.connect()?, args.judge.is_script());
    let shaders = in_use(&mut screen, &args.shader)?;
    let (reach, surveyed) = survey(&mut screen.client, shaders.values())?.finish();

    let mut runs = Vec::<Run>::new();
    let mut told = HashSet::new();
    let conclusion = loop {
        let next = match search::next(&search::candidates(), &runs, thorough) {
            Step::Try(next) => next,
            Step::Done(conclusion) => break conclusion,
        };
        let Trial { passes, shaders: some, .. } = &next.trial;
        let title = if passes.is_empty() {
            "the program as it is, which should look wrong"
        } else {
            &next.title
        };
        eprintln!("vkmend: step {}, about {} to go: {title}", runs.len() + 1, next.runs_left);

        let is_tried = |shader: &ShaderUse| {
            !passes.is_empty() && (some.is_empty() || some.contains(&shader.id))
        };
        let tried =
            Vec::from_iter(shaders.iter().filter(|it| is_tried(it.1)).map(|it| it.0.clone()));
        let progress = screen.show(&tried, Effect::Passes(next.trial.rule().change.to_string()))?;
        let news =
            Vec::from_iter(progress.problems.into_iter().filter(|it| told.insert(it.text.clone())));
        news.iter().take(3).for_each(|problem| eprintln!("vkmend: {}", problem.text));

        let others =
            if runs.is_empty() { &[Answer::Undo][..] } else { &[Answer::Changed, Answer::Undo] };
        let (good, changed) = match args.judge.ask("does it look right?", others)? {
            Answer::Undo => {
                runs.pop();
                continue;
            }
            answer => (answer == Answer::Yes, answer == Answer::Changed),
        };
        let reach = if runs.is_empty() { reach.clone() } else { BTreeMap::new() };
        let (trial, surveyed) = (next.trial.key(), surveyed.clone());
        runs.push(Run { trial, good, changed, suspects: Default::default(), reach, surveyed });
    };
    screen.client.set(Vec::new())?;
    ensure!(
        conclusion != Conclusion::AlreadyGood,
        "it looks right as it is, so there is nothing to look for"
    );

    let state = State { runs, ..state(&screen.client.program) };
    // The rule takes the culprits' names from these copies.
    if let Conclusion::Cure(trial) | Conclusion::NoCure { lead: Some(trial), .. } = &conclusion
        && let Some(folder) = &state.settings.dump
    {
        for &id in &trial.shaders {
            if let Ok(code) = screen.client.code(id) {
                _ = write_atomically(&dump::original(folder, id), bytemuck::cast_slice(&code));
            }
        }
    }
    super::conclude(&Session::unsaved(state), &conclusion, keep)
}

/// One variant of each shader that is in use, or of those that are `named`.
fn in_use(screen: &mut Screen, named: &[String]) -> Result<BTreeMap<Subject, ShaderUse>> {
    let listing = screen.shaders()?;
    let named = named.iter().map(|name| Ok(pick(Listed::all(listing.clone()), name)?.subject()));
    let named = named.collect::<Result<HashSet<_>>>()?;
    let mut shaders: BTreeMap<_, _> = (listing.shaders.into_iter())
        .filter(|shader| shader.binds > 0)
        .map(|shader| (shader.subject(), shader))
        .filter(|(subject, _)| named.is_empty() || named.contains(subject))
        .collect();
    let fixed = Vec::from_iter(shaders.extract_if(.., |_, shader| shader.needs_restart.is_some()));
    if let Some(why) = fixed.first().and_then(|(_, shader)| shader.needs_restart.as_ref()) {
        eprintln!("vkmend: {} of the shaders in use are left out: {why}", fixed.len());
    }
    ensure!(!shaders.is_empty(), "no such shader is in use now");
    Ok(shaders)
}

/// Which pass changes which of `shaders`, as the program has them now.
fn survey<'a>(client: &mut Client, shaders: impl Iterator<Item = &'a ShaderUse>) -> Result<Survey> {
    let Program { polyfill, replace, executable, devices, .. } = &client.program;
    let replacements = replace.as_deref().and_then(|it| Folder::scan(it).ok()).unwrap_or_default();
    let replacements = replacements.with_kept(fixes::edits_of(executable).as_deref());
    let (policy, _) = Sources { polyfill: polyfill.clone(), ..Sources::default() }.load();
    let offline = Offline { polyfill: policy.polyfill() };
    let mut survey =
        Survey::new(&[], devices.iter().flat_map(|it| it.subgroup_sizes.clone()).collect());
    for shader in shaders {
        let original = client.code(shader.id)?;
        let replacement =
            replacements.find(&Shader::new(&original)).into_iter().find_map(Result::ok);
        let code = replacement.filter(|_| shader.is_replaced).map_or(original, |it| it.code);
        let chosen = shader.chosen.parse::<Change>()?.apply(PassSet::NONE);
        survey.add_shader((shader.id, shader.subject()), &code, &[chosen], offline);
    }
    Ok(survey)
}

/// What the rule and the last words say of the program.
fn state(program: &Program) -> State {
    let mut state = State::new(Settings::default());
    state.settings.choice.rules = program.rules.clone();
    state.settings.dump = state_dir("culprits").ok();
    state.executable = live::file_name(program).into();
    for device in program.devices.iter().filter(|device| device.pipelines > 0) {
        if !state.drivers.contains(&device.target.driver) {
            state.drivers.push(device.target.driver.clone());
        }
    }
    state
}
