//! `vkmend hunt`: which shader draws this?

mod search;

use std::collections::BTreeSet;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use vkmend_formats::Subject;
use vkmend_formats::live::{Effect, ShaderList, ShaderUse};
use vkmend_spirv::Stage::{Compute, Fragment, Mesh, Vertex};

use self::search::Step;
use crate::judge::{Answer, LiveJudge};
use crate::launch::live::{Screen, Which};
use crate::launch::shaders::{Listed, pick};
use crate::ui::{joined, one_line, quoted};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Skip the shaders' draws and dispatches, in place of painting them magenta
    #[arg(long)]
    hide: bool,
    /// Leave out a shader, by id or name: one that covers the screen, say
    #[arg(long, value_name = "SHADER", value_delimiter = ',')]
    skip: Vec<String>,
    #[command(flatten)]
    which: Which,
    #[command(flatten)]
    judge: LiveJudge,
}

pub(crate) fn run(args: Args) -> Result<ExitCode> {
    let mut screen = Screen::new(args.which.connect()?, args.judge.is_script());
    let listing = screen.shaders()?;
    let suspects = suspects(&listing, args.hide, &args.skip)?;
    let (effect, marking, question) = match args.hide {
        true => (Effect::Hide, "hiding", "did the thing change or vanish?"),
        false => (Effect::Paint, "painting", "did the thing change?"),
    };
    if !args.judge.is_script() {
        eprintln!(
            "vkmend: keep the thing in view. It is covered when the whole picture has changed"
        );
    }

    let mut answers = Vec::new();
    let (found, covers) = loop {
        let (marked, among) = match search::next(&suspects, &answers) {
            Step::Ask { marked, among } => (marked, among),
            Step::Done { found, covers } => break (found, covers),
        };
        let to_go = among.next_power_of_two().ilog2() + 1;
        match (marked.len(), among) {
            (_, 1) => eprintln!("vkmend: {marking} the last suspect"),
            (count, _) => {
                eprintln!("vkmend: {marking} {count} of {among} shaders, about {to_go} to go")
            }
        }
        screen.show(marked, effect.clone())?;
        match args.judge.ask(question, &[Answer::Covered, Answer::Undo])? {
            Answer::Undo => _ = answers.pop(),
            answer => answers.push(answer),
        }
    };
    screen.client.set(Vec::new())?;

    if !covers.is_empty() {
        eprintln!("vkmend: the next hunt is shorter with --skip {}", quoted(joined(covers, ",")));
    }
    let Some(found) = found else {
        let next = if args.hide { "was it in view all along?" } else { "try --hide" };
        eprintln!("vkmend: no shader changed the thing on its own; {next}");
        return Ok(ExitCode::FAILURE);
    };
    describe(found, &listing.shaders, &args.which);
    Ok(ExitCode::SUCCESS)
}

fn suspects(listing: &ShaderList, hide: bool, skip: &[String]) -> Result<Vec<Subject>> {
    let skipped = skip.iter().map(|name| Ok(pick(Listed::all(listing.clone()), name)?.subject()));
    let skipped = skipped.collect::<Result<BTreeSet<_>>>()?;
    let is_suspect = |shader: &&ShaderUse| {
        let has = |stage| shader.stages.contains(&stage);
        // As in a depth pass, where there is no fragment shader to hide.
        let draws_alone =
            (has(Vertex) || has(Mesh)) && shader.drawn_with.iter().all(|it| it.0 != Fragment);
        (has(Fragment) || (hide && (has(Compute) || draws_alone)))
            && shader.binds > 0
            && shader.needs_restart.is_none()
    };
    let suspects =
        &BTreeSet::from_iter(listing.shaders.iter().filter(is_suspect).map(ShaderUse::subject))
            - &skipped;
    let others = if hide { "" } else { "fragment " };
    let advice = if hide { "" } else { "; --hide covers compute shaders too" };
    ensure!(!suspects.is_empty(), "no {others}shader that can be changed is in use{advice}");
    Ok(suspects.into_iter().collect())
}

fn describe(found: &Subject, shaders: &[ShaderUse], which: &Which) {
    let line = |shader: &ShaderUse| {
        let name = one_line(shader.name.as_deref().unwrap_or_default());
        format!("{}  {}  {name}", shader.id, joined(&shader.stages, ",")).trim_end().to_owned()
    };
    let variants =
        Vec::from_iter(shaders.iter().filter(|it| it.binds > 0 && it.subject() == *found));
    variants.iter().for_each(|shader| println!("{}", line(shader)));
    let partners =
        BTreeSet::from_iter(variants.iter().flat_map(|it| &it.drawn_with).map(|it| it.1));
    for partner in shaders.iter().filter(|shader| partners.contains(&shader.id)) {
        println!("drawn with {}", line(partner));
    }
    let shader = quoted(found.to_string());
    let program = which.program.as_deref().map(|name| format!(" --program {}", quoted(name)));
    let program = program.unwrap_or_default();
    println!("to edit it:          vkmend edit{program} {shader}");
    println!("to try passes on it: vkmend bisect --live{program} --shader {shader}");
}
