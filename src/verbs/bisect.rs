//! `vkmend bisect`: finds the rule that turns a bad run good.

mod last_resorts;
mod live;
mod search;
mod session;
mod state;
mod survey;
mod trial;
mod variants;

use std::ffi::OsString;
use std::io;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use vkmend_formats::rules::RulesFile;
use vkmend_passes::{Pass, PassSet};

use self::search::{Conclusion, Next, Step};
use self::session::Session;
use self::trial::Trial;
use crate::judge::{Answer, Judge};
use crate::launch::child::{self, Wait};
use crate::launch::cure::{self, Keep};
use crate::launch::report::{self, Ending};
use crate::launch::settings::Settings;
use crate::ui::{Cannot, joined, output};

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
pub(crate) struct Args {
    #[command(subcommand)]
    verb: Option<StepVerb>,
    /// Make one run and stop, as a Steam launch option; `vkmend bisect good` or `bad` judges it
    #[arg(long, conflicts_with_all = ["Judge", "restart"])]
    step: bool,
    /// Forget an interrupted search of this command, instead of resuming it
    #[arg(long)]
    restart: bool,
    /// If no pass seems to help, go on and try each alone
    #[arg(long)]
    thorough: bool,
    #[command(flatten)]
    keep: Keep,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    wait: Wait,
    #[command(flatten)]
    judge: Judge,
    #[command(flatten)]
    live: live::Live,
    /// The program and its arguments; in Steam's launch options, %command%
    #[arg(
        value_name = "CMD",
        required_unless_present = "live",
        last = true,
        help_heading = "Arguments"
    )]
    command: Vec<OsString>,
}

/// For the search that `--step` last took a step in.
#[derive(clap::Subcommand)]
enum StepVerb {
    /// The last --step run was good
    Good(Keep),
    /// The last --step run was bad
    Bad(Keep),
    /// The last --step run was still bad, but in another way than the first
    Changed(Keep),
    /// Take back the last answer
    Undo,
    /// Say what the next --step run will try, or print the rule
    Status(Keep),
    /// Forget the --step search
    Reset,
}

pub(crate) fn run(args: Args) -> Result<ExitCode> {
    if let Some(verb) = args.verb {
        return take(verb);
    }
    if args.live.live {
        return live::run(args.live, args.thorough, args.keep);
    }
    // Answers given under other terms do not carry over.
    let terms = (&args.command, args.step, &args.judge);
    let settings = args.settings.resolve()?;
    let mut session = match args.wait.wait {
        true => Session::open(settings, (terms, "--wait")),
        false => Session::open(settings, terms),
    }?;
    let _lock = (!args.step).then(|| session.lock()).transpose()?;
    // A search that gave up is kept only for --thorough to go on from.
    let gave_up = matches!(session.next(), Step::Done(Conclusion::NoCure { .. }));
    if args.restart || (gave_up && !args.step && !args.thorough) {
        session.restart();
    }
    if args.thorough {
        session.be_thorough();
    }
    if args.step {
        return step(session, &args.command, args.wait, args.keep);
    }
    if session.runs_made() > 0 {
        eprintln!("vkmend: resuming after run {}; --restart starts afresh", session.runs_made());
    }
    search(session, &args.command, args.wait, &args.judge, args.keep)
}

fn search(
    mut session: Session,
    line: &[OsString],
    wait: Wait,
    judge: &Judge,
    keep: Keep,
) -> Result<ExitCode> {
    let conclusion = loop {
        let next = match session.next() {
            Step::Try(next) => next,
            Step::Done(conclusion) => break conclusion,
        };
        announce(&session, &next);
        let verdict = judge.run(&mut session.command(line, &next.trial)?, wait)?;
        eprintln!("vkmend: run {} was {verdict}", session.runs_made() + 1);
        session.record(&next.trial, verdict.answer, verdict.ending)?;
    };
    let code = conclude(&session, &conclusion, keep)?;
    if !matches!(conclusion, Conclusion::NoCure { untried: 1.., .. }) {
        session.remove()?;
    }
    Ok(code)
}

fn step(mut session: Session, line: &[OsString], wait: Wait, keep: Keep) -> Result<ExitCode> {
    let (trial, is_question) = match session.next() {
        Step::Try(next) => {
            announce(&session, &next);
            (next.trial, true)
        }
        // The launch option is still in place, and the user wants to play.
        Step::Done(conclusion) => {
            _ = conclude(&session, &conclusion, keep);
            (if let Conclusion::Cure(trial) = conclusion { trial } else { Trial::default() }, false)
        }
    };
    let mut command = session.command(line, &trial)?;
    // Before the run, since Steam may kill us along with the game.
    session.note_step(is_question)?;
    let status =
        child::attend(command.stdout(io::stderr()), wait, || {}).cannot("run", &line[0])?;
    if is_question {
        eprintln!(
            "vkmend: now say `vkmend bisect good`, `bad`, or `changed` if it is wrong in another way"
        );
    }
    Ok(child::exit_like(status))
}

fn take(verb: StepVerb) -> Result<ExitCode> {
    let mut session = Session::last_stepped()?;
    let (answer, keep) = match verb {
        StepVerb::Good(keep) => (Some(Answer::Yes), keep),
        StepVerb::Bad(keep) => (Some(Answer::No), keep),
        StepVerb::Changed(keep) => (Some(Answer::Changed), keep),
        StepVerb::Status(keep) => (None, keep),
        StepVerb::Undo => session.undo().map(|()| (None, Keep::default()))?,
        StepVerb::Reset => return session.remove().map(|()| ExitCode::SUCCESS),
    };
    match answer {
        Some(answer) if session.awaits_answer() => {
            // The game may still be running, or stuck.
            let ending = Ending { interrupted: true, crashed: false };
            session.record(&session.launched()?, answer, ending)?;
        }
        Some(_) => ensure!(
            matches!(session.next(), Step::Done(_)),
            "no run is waiting for an answer: launch the program"
        ),
        None => {}
    }
    match session.next() {
        Step::Try(mut next) => {
            if session.awaits_answer() && session.launched()? != next.trial {
                next.title = session.launched()?.describe(true);
            }
            announce(&session, &next);
            match session.awaits_answer() {
                true => eprintln!("vkmend: that run is waiting for `good` or `bad`"),
                false => eprintln!("vkmend: launch the program for that run"),
            }
            Ok(ExitCode::SUCCESS)
        }
        Step::Done(conclusion) => {
            let code = conclude(&session, &conclusion, keep)?;
            eprintln!("vkmend: the search is over; `vkmend bisect reset` forgets it");
            Ok(code)
        }
    }
}

fn announce(session: &Session, Next { title, runs_left, .. }: &Next) {
    eprintln!("vkmend: run {}, about {runs_left} to go: {title}", session.runs_made() + 1);
}

/// Prints the rule, or says why there is none.
fn conclude(session: &Session, conclusion: &Conclusion, keep: Keep) -> Result<ExitCode> {
    let list = |shaders| {
        let lines = report::list_shaders(shaders, session.keep_shaders(shaders).ok().as_deref());
        lines.iter().for_each(|line| eprintln!("{line}"));
    };
    match conclusion {
        Conclusion::AlreadyGood => {
            eprintln!("vkmend: the first run was good, so there is nothing to look for");
            eprintln!("vkmend: `vkmend bisect --help` lists the ways to tell a bad run");
        }
        Conclusion::NoCure { suspects, untried, lead } => {
            eprintln!("vkmend: no pass helps, on or off");
            if let Some(lead) = lead {
                eprintln!("vkmend: but {} changes the fault, so look there", lead.describe(false));
                list(&lead.shaders);
            }
            if *untried > 0 {
                eprintln!(
                    "vkmend: some were tried only in groups, where one may break what another \
                     cures; add --thorough to go on with each alone, in up to {untried} more runs"
                );
            }
            let is_tried =
                |pass: &&Pass| search::tier(pass).is_some() || last_resorts::can_try(pass);
            let left_out = joined(PassSet::EVERY.iter().filter(|pass| !is_tried(pass)), ", ");
            eprintln!("vkmend: it has not tried {left_out}; see `vkmend passes`");
            eprintln!(
                "vkmend: `vkmend check` looks inside the shaders for the instruction at fault"
            );
            if !suspects.is_empty() {
                eprintln!("vkmend: the bad run ended while the driver was compiling:");
                list(suspects);
            }
        }
        Conclusion::Cure(trial) => {
            let (runs, words) = (session.runs_made(), trial.describe(false));
            let unit = if session.is_live() { "answers" } else { "runs" };
            eprintln!("vkmend: after {runs} {unit}, the cure is {words}");
            list(&trial.shaders);
            let lossy = cure::lossy_passes(trial.rule().change);
            if !lossy.is_empty() {
                eprintln!(
                    "vkmend: it is lossy: with {lossy}, a correct shader may give other results"
                );
            }
            if trial.shaders.is_empty() {
                eprintln!("vkmend: no list of up to {} shaders was enough", search::MAX_CULPRITS);
            }
            if let Some(rules) = session.callers_rules() {
                eprintln!("vkmend: it goes after the rules in {}", rules.display());
            }
            let rules = session.rules(trial, keep.narrow);
            keep.save(&rules)?;
            output::append(RulesFile::from_iter(rules))?;
            return Ok(ExitCode::SUCCESS);
        }
    }
    Ok(ExitCode::FAILURE)
}
