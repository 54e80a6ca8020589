//! What the user sees: output, questions, tables and progress.

#[macro_use]
pub(crate) mod output;
pub(crate) mod findings;
pub(crate) mod progress;
pub(crate) mod question;
pub(crate) mod source;
pub(crate) mod table;
mod text;

pub(crate) use self::text::{Cannot, joined, one_line, quoted};
