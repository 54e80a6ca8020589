//! How the fixes that a user keeps for a program are told apart.

use super::{Change, Rule, file_name};
use crate::{Digest, Digester};

/// A standing rule that names the program.
#[derive(Clone, Copy, Debug)]
pub struct KeptRule {
    pub id: Digest,
    pub change: Change,
    /// It singles out some shaders.
    pub is_narrow: bool,
}

/// What a program's fixes are filed under, given its path or name.
pub fn program_key(executable: &str) -> String {
    file_name(executable).trim().to_lowercase()
}

/// It stays the same when the rule's note changes.
pub fn rule_id(executable: &str, rule: &Rule) -> Digest {
    fix_id(executable, &Rule { note: String::new(), ..rule.clone() }.to_string())
}

pub(crate) fn fix_id(executable: &str, fix: &str) -> Digest {
    Digester::default().bytes(program_key(executable)).bytes(fix).finish()
}
