//! Reading and saving the user's rules.

mod file;
mod sources;
#[cfg(test)]
mod tests;

pub use file::{RulesError, keep, read, remove, save};
pub use sources::{Problem, Sources};
