//! Makes a run, and says whether it was good.

use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use regex_lite::Regex;
use vkmend_host::process::Exit;

use super::{Answer, ask_user};
use crate::launch::child::{self, Wait};
use crate::launch::layer;
use crate::launch::report::Ending;
use crate::ui::Cannot;

// Its `Debug` text is part of the name under which a search is saved.
/// By default a run is good if it exits with 0.
#[derive(clap::Args, Debug)]
#[command(next_help_heading = "Judging a run, by default on its exit status")]
pub(crate) struct Judge {
    /// Stop a run after this long, and call it bad: for a hang
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// Stop a run after this long, and call it good: for a program that never exits
    #[arg(long, value_name = "SECONDS", value_parser = seconds, conflicts_with = "timeout")]
    good_after: Option<Duration>,
    /// A run is also bad if a line of its output matches this regular expression
    #[arg(long, value_name = "PATTERN", allow_hyphen_values = true)]
    bad_output: Option<Regex>,
    /// A run is good only if a line of its output matches this, whatever its exit status
    #[arg(long, value_name = "PATTERN", allow_hyphen_values = true)]
    good_output: Option<Regex>,
    /// Ask after each run: for a fault that only eyes can see
    #[arg(long, conflicts_with_all = ["bad_output", "good_output"])]
    ask: bool,
}

pub(crate) fn seconds(text: &str) -> Result<Duration> {
    let number =
        text.strip_suffix('s').unwrap_or(text).parse().context("not a number of seconds")?;
    ensure!(number > 0.0, "it must be more than 0");
    Ok(Duration::try_from_secs_f64(number)?)
}

pub(crate) struct Judgement {
    /// Yes if it was good. Only a person says that it has changed.
    pub answer: Answer,
    pub ending: Ending,
    reason: String,
}

impl fmt::Display for Judgement {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let word = match self.answer {
            Answer::Yes => "good",
            Answer::Changed => "changed, but still bad",
            _ => "bad",
        };
        write!(f, "{word}: {}", self.reason)
    }
}

impl Judge {
    /// Runs `command`, and passes its output on to standard error as it comes.
    pub(crate) fn run(&self, command: &mut Command, wait: Wait) -> Result<Judgement> {
        // Only then, since a game may take minutes to start without it.
        if self.bad_output.is_some() {
            layer::without_driver_cache(command);
        }
        let ending = child::echo(command, wait, self.timeout.or(self.good_after));
        let (Exit { status, was_killed: interrupted }, output) = match ending {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => bail!(RESUME),
            other => other.cannot("run", command.get_program())?,
        };

        let ending = Ending::of(status, interrupted);
        if self.ask {
            let answer = ask_user("was that run good?", &[Answer::Changed])?.context(RESUME)?;
            return Ok(Judgement { answer, ending, reason: "you said so".into() });
        }

        let printed = |pattern: &Option<Regex>| {
            pattern.as_ref().map(|pattern| has_line(output.reopen()?, pattern)).transpose()
        };
        let (good, reason) = match (printed(&self.bad_output)?, printed(&self.good_output)?) {
            (Some(true), _) => (false, "its output has the bad pattern".into()),
            _ if interrupted && self.timeout.is_some() => (false, "it ran out of time".into()),
            (_, Some(true)) => (true, "its output has the good pattern".into()),
            (_, Some(false)) => (false, "its output lacks the good pattern".into()),
            _ if interrupted => (true, "it kept running".into()),
            _ => (status.success(), format!("it {}", child::describe(status))),
        };
        Ok(Judgement { answer: if good { Answer::Yes } else { Answer::No }, ending, reason })
    }
}

const RESUME: &str = "interrupted; the same command resumes the search";

fn has_line(output: File, pattern: &Regex) -> io::Result<bool> {
    for line in BufReader::new(output).split(b'\n') {
        // Programs under Wine end their lines with CR LF.
        if pattern.is_match(String::from_utf8_lossy(&line?).trim_end_matches('\r')) {
            return Ok(true);
        }
    }
    Ok(false)
}
