//! Whether a program did well: by its run, by a script's word, by the user's, or by the CPU's.

pub(crate) mod case;
mod live;
pub(crate) mod replay;
mod run;

use std::io;

pub(crate) use self::live::LiveJudge;
pub(crate) use self::run::{Judge, seconds};
use crate::ui::question;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Answer {
    Yes,
    No,
    /// Something else hides what was asked about.
    Covered,
    /// No, but it is not as it was.
    Changed,
    Undo,
}

/// With no input, the answer is no.
pub(crate) fn confirm(question: &str) -> io::Result<bool> {
    Ok(ask_user(question, &[])? == Some(Answer::Yes))
}

/// Takes yes, no and the `others`. `None` once the input has ended.
fn ask_user(question: &str, others: &[Answer]) -> io::Result<Option<Answer>> {
    let keys = [
        (Answer::Covered, ", c if it is covered"),
        (Answer::Changed, ", c if changed but still wrong"),
        (Answer::Undo, ", u to undo"),
    ];
    let [covered, changed, undo] =
        keys.map(|(answer, key)| if others.contains(&answer) { key } else { "" });
    question::ask(&format!("{question} [y/n{covered}{changed}{undo}]"), |text| match text {
        "y" | "yes" | "good" => Some(Answer::Yes),
        "n" | "no" | "bad" => Some(Answer::No),
        "c" | "covered" if !covered.is_empty() => Some(Answer::Covered),
        "c" | "changed" if !changed.is_empty() => Some(Answer::Changed),
        "u" | "undo" if !undo.is_empty() => Some(Answer::Undo),
        _ => None,
    })
}
