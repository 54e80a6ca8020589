//! Progress, on standard error.

use indicatif::{ProgressBar, ProgressStyle};

/// A bar on a terminal, and one line anywhere else.
pub(crate) fn bar(title: String, steps: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len} {elapsed}");
    let bar = ProgressBar::new(steps as u64)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    if bar.is_hidden() {
        eprintln!("vkmend: {title}");
    }
    bar.with_message(title)
}
