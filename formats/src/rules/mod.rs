//! Rules choose the passes for each driver, program and shader.
//!
//! The choice narrows in three steps. A [`Policy`] is everything that the user and the built-in
//! rules have said. For one device in one program, a [`Target`], it becomes a [`Plan`]. The plan
//! gives the passes for each [`Shader`].

mod change;
mod driver;
mod entry;
mod file;
mod kept;
mod parse;
mod plan;
mod policy;
mod rule;
mod save;
mod shader;
mod strings;
#[cfg(test)]
mod tests;

pub use change::Change;
pub use driver::{Driver, DriverId, Version, VersionRange};
pub use entry::Source;
pub use file::{Mistake, RulesFile};
pub(crate) use kept::fix_id;
pub use kept::{KeptRule, program_key, rule_id};
pub use plan::Plan;
pub use policy::Policy;
pub use rule::{Rule, Target, file_name};
pub use save::{with_last_rule, with_rule, without_rule};
pub use shader::{Shader, best_name};
