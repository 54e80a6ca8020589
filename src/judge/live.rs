//! A question about what a program shows, for the user or the command that answers for them.

use std::ffi::OsString;
use std::io;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};

use super::{Answer, ask_user};
use crate::launch::child;

#[derive(clap::Args)]
pub(crate) struct LiveJudge {
    /// A shell command that answers each question: exit status 0 is yes, and others are no
    #[arg(long, value_name = "CMD")]
    judge: Option<OsString>,
}

impl LiveJudge {
    pub(crate) fn is_script(&self) -> bool {
        self.judge.is_some()
    }

    /// The answer is yes, no, or one of the `others`.
    pub(crate) fn ask(&self, question: &str, others: &[Answer]) -> Result<Answer> {
        self.ask_with(question, others, &[])
    }

    /// The command also gets these `variables`.
    pub(crate) fn ask_with(
        &self,
        question: &str,
        others: &[Answer],
        variables: &[(&str, OsString)],
    ) -> Result<Answer> {
        let Some(judge) = &self.judge else {
            return ask_user(question, others)?
                .context("there was no answer; the program is as it was");
        };
        let mut command = Command::new("sh");
        command.arg("-c").arg(judge).stdin(Stdio::null()).stdout(io::stderr());
        command.envs(variables.iter().cloned());
        let status = command.status().context("cannot run the judge")?;
        let answer = match status.code() {
            Some(0) => Answer::Yes,
            // As for `git bisect run`.
            Some(125) if others.contains(&Answer::Covered) => Answer::Covered,
            Some(125) if others.contains(&Answer::Changed) => Answer::Changed,
            Some(1..=125) => Answer::No,
            _ => bail!("the judge {}, which is no answer", child::describe(status)),
        };
        eprintln!("vkmend: {question} {}", format!("{answer:?}").to_lowercase());
        Ok(answer)
    }
}
