//! Questions, on standard error.

use std::io;

use super::output::tell;

/// Asks until `read` understands the answer. `None` once the input has ended.
pub(crate) fn ask<T>(question: &str, read: impl Fn(&str) -> Option<T>) -> io::Result<Option<T>> {
    loop {
        tell(&format!("vkmend: {question} "));
        let Some(line) = io::stdin().lines().next() else {
            tell("\n");
            return Ok(None);
        };
        if let Some(answer) = read(&line?.trim().to_lowercase()) {
            return Ok(Some(answer));
        }
    }
}

/// The index of the one that the user picks.
pub(crate) fn choose(heading: &str, choices: &[String]) -> io::Result<Option<usize>> {
    eprintln!("vkmend: {heading}:");
    (1..).zip(choices).for_each(|(number, title)| eprintln!("  {number}  {title}"));
    let index =
        |text: &str| text.parse::<usize>().ok()?.checked_sub(1).filter(|&it| it < choices.len());
    ask(&format!("which one? [1-{}]", choices.len()), index)
}
