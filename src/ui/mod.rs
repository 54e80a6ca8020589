//! What the user sees: questions, tables and progress.

pub(crate) mod progress;
