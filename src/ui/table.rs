//! Tables, on standard output.

use super::{joined, one_line};

/// Prints each column as wide as its widest cell. An empty cell is a dash.
pub(crate) fn print(head: &[&str], rows: impl IntoIterator<Item: IntoIterator<Item = String>>) {
    let cell = |text: String| if text.is_empty() { "-".into() } else { one_line(&text) };
    let mut lines = vec![Vec::from_iter(head.iter().map(ToString::to_string))];
    lines.extend(rows.into_iter().map(|row| row.into_iter().map(cell).collect()));
    let width = |column: usize| lines.iter().map(|line| line[column].chars().count()).max();
    let widths = Vec::from_iter((0..head.len()).filter_map(width));
    for line in &lines {
        let cells = line.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}"));
        println!("{}", joined(cells, "  ").trim_end());
    }
}
