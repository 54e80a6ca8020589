//! Asking the user, or the command that answers for them.

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};

use crate::launch::child;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Answer {
    Yes,
    No,
    /// Something else hides what was asked about.
    Covered,
    Undo,
}

#[derive(clap::Args)]
pub(crate) struct Oracle {
    /// A shell command that answers each question: exit status 0 is yes, and others are no
    #[arg(long, value_name = "CMD")]
    judge: Option<OsString>,
}

impl Oracle {
    pub(crate) fn is_script(&self) -> bool {
        self.judge.is_some()
    }

    /// The answer is [`Answer::Covered`] only if `may_be_covered`.
    pub(crate) fn ask(&self, question: &str, may_be_covered: bool) -> Result<Answer> {
        let Some(judge) = &self.judge else {
            let keys = if may_be_covered {
                "y/n, c if it is covered, u to undo"
            } else {
                "y/n, u to undo"
            };
            let answer = prompt(&format!("{question} [{keys}]"), |text| match text {
                "y" | "yes" | "good" => Some(Answer::Yes),
                "n" | "no" | "bad" => Some(Answer::No),
                "c" | "covered" if may_be_covered => Some(Answer::Covered),
                "u" | "undo" => Some(Answer::Undo),
                _ => None,
            });
            return answer?.context("there was no answer; the program is as it was");
        };
        let mut command = Command::new("sh");
        command.arg("-c").arg(judge).stdin(Stdio::null()).stdout(io::stderr());
        let status = command.status().context("cannot run the judge")?;
        let answer = match status.code() {
            Some(0) => Answer::Yes,
            // As for `git bisect run`.
            Some(125) if may_be_covered => Answer::Covered,
            Some(1..=125) => Answer::No,
            _ => bail!("the judge {}, which is no answer", child::describe(status)),
        };
        eprintln!("vkmend: {question} {}", format!("{answer:?}").to_lowercase());
        Ok(answer)
    }
}

/// The index of the program that the user picks.
pub(super) fn choose(programs: &[String]) -> Result<usize> {
    eprintln!("vkmend: several programs are live:");
    (1..).zip(programs).for_each(|(number, title)| eprintln!("  {number}  {title}"));
    let index =
        |text: &str| text.parse::<usize>().ok()?.checked_sub(1).filter(|&it| it < programs.len());
    let picked = prompt(&format!("which one? [1-{}]", programs.len()), index)?;
    picked.context("there was no answer; --program says which")
}

/// Asks until `read` understands the answer. `None` once the input has ended.
fn prompt<T>(question: &str, read: impl Fn(&str) -> Option<T>) -> Result<Option<T>> {
    loop {
        write!(io::stderr(), "vkmend: {question} ")?;
        let Some(line) = io::stdin().lines().next() else {
            eprintln!();
            return Ok(None);
        };
        if let Some(answer) = read(&line?.trim().to_lowercase()) {
            return Ok(Some(answer));
        }
    }
}
