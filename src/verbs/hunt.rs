//! `vkmend hunt`: which shader draws this?

mod live;
mod restart;
mod search;

use std::collections::BTreeSet;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use vkmend_formats::Subject;
use vkmend_formats::live::{ShaderList, ShaderUse};
use vkmend_spirv::Stage::{Compute, Fragment, Mesh, Vertex};

use self::search::Step;
use crate::judge::{Answer, LiveJudge};
use crate::launch::live::Which;
use crate::launch::shaders::{Listed, pick};
use crate::ui::{joined, one_line, quoted};

#[derive(clap::Args)]
#[command(mut_arg("program", |arg| arg.conflicts_with("command")))]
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
    #[command(flatten)]
    restarts: restart::Restarts,
}

const OTHER_ANSWERS: [Answer; 2] = [Answer::Covered, Answer::Undo];

pub(crate) fn run(args: Args) -> Result<ExitCode> {
    if args.restarts.has_program()? { restart::run(&args) } else { live::run(&args) }
}

/// A program's shaders, and those of them that the user has left out.
struct Hunt<'a> {
    args: &'a Args,
    listing: &'a ShaderList,
    skipped: BTreeSet<Subject>,
}

impl<'a> Hunt<'a> {
    fn new(args: &'a Args, listing: &'a ShaderList) -> Result<Self> {
        let subject = |name: &String| Ok(pick(Listed::all(listing.clone()), name)?.subject());
        Ok(Self { args, listing, skipped: args.skip.iter().map(subject).collect::<Result<_>>()? })
    }

    /// Those that can be marked, among the ones that `count`.
    fn suspects(&self, count: impl Fn(&ShaderUse) -> bool) -> Vec<Subject> {
        let is_suspect = |shader: &&ShaderUse| {
            let has = |stage| shader.stages.contains(&stage);
            // As in a depth pass, where there is no fragment shader to hide.
            let draws_alone =
                (has(Vertex) || has(Mesh)) && shader.drawn_with.iter().all(|it| it.0 != Fragment);
            (has(Fragment) || (self.args.hide && (has(Compute) || draws_alone)))
                && shader.needs_restart.is_none()
                && count(shader)
        };
        let all = self.listing.shaders.iter().filter(is_suspect).map(ShaderUse::subject);
        Vec::from_iter(&BTreeSet::from_iter(all) - &self.skipped)
    }

    /// `ask` marks some shaders, and puts the question. Says why, if none is found.
    fn search(
        &self,
        suspects: &[Subject],
        mut ask: impl FnMut(&[Subject], &str) -> Result<Answer>,
    ) -> Result<Option<Subject>> {
        let hide = self.args.hide;
        let (others, advice) =
            if hide { ("", "") } else { ("fragment ", "; --hide covers compute shaders too") };
        ensure!(!suspects.is_empty(), "no {others}shader that can be changed is in use{advice}");
        let (marking, question) = match hide {
            true => ("hiding", "did the thing change or vanish?"),
            false => ("painting", "did the thing change?"),
        };
        if !self.args.judge.is_script() {
            eprintln!(
                "vkmend: keep the thing in view. It is covered when the whole picture has changed"
            );
        }

        let mut answers = Vec::new();
        let (found, covers) = loop {
            let (marked, among) = match search::next(suspects, &answers) {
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
            match ask(marked, question)? {
                Answer::Undo => _ = answers.pop(),
                answer => answers.push(answer),
            }
        };

        if !covers.is_empty() {
            let all = joined(self.skipped.iter().chain(covers), ",");
            eprintln!("vkmend: the next hunt is shorter with --skip {}", quoted(all));
        }
        if found.is_none() {
            let next = if hide { "was it in view all along?" } else { "try --hide" };
            eprintln!("vkmend: no shader changed the thing on its own; {next}");
        }
        Ok(found.cloned())
    }

    /// Prints its variants, of those in use if any is, and what they are drawn with. Returns them.
    fn describe(&self, found: &Subject) -> Vec<&'a ShaderUse> {
        let line = |shader: &ShaderUse| {
            let name = one_line(shader.name.as_deref().unwrap_or_default());
            format!("{}  {}  {name}", shader.id, joined(&shader.stages, ",")).trim_end().to_owned()
        };
        let shaders = &self.listing.shaders;
        let mut variants = Vec::from_iter(shaders.iter().filter(|it| it.subject() == *found));
        if variants.iter().any(|it| it.binds > 0) {
            variants.retain(|it| it.binds > 0);
        }
        variants.iter().for_each(|shader| println!("{}", line(shader)));
        let partners =
            BTreeSet::from_iter(variants.iter().flat_map(|it| &it.drawn_with).map(|it| it.1));
        for partner in shaders.iter().filter(|shader| partners.contains(&shader.id)) {
            println!("drawn with {}", line(partner));
        }
        variants
    }
}
