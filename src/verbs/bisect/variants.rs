//! A Direct3D shader is one shader, however many variants its translator sends.
//!
//! The search knows it by the id of one variant. Rules know it by its name, and so reach the rest,
//! even those that no run has been long enough to see.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use vkmend_formats::ShaderId;
use vkmend_formats::rules::{Rule, Shader};
use vkmend_host::dump;
use vkmend_host::files::read_module;

use super::trial::Run;

/// The id that stands for each name.
pub(super) struct Variants(HashMap<String, ShaderId>);

impl Variants {
    /// Those that `runs` settled on.
    pub(super) fn of(runs: &[Run], dump: &Path) -> Self {
        let reaches = runs.iter().flat_map(|run| run.reach.values());
        let ids = BTreeSet::from_iter(reaches.flat_map(|it| it.on.union(&it.off)));
        Self(ids.into_iter().filter_map(|&id| Some((name_of(id, dump)?, id))).collect())
    }

    /// The id by which the search knows `shader`, whose own is `id`.
    pub(super) fn identify(&mut self, id: ShaderId, shader: &Shader) -> ShaderId {
        shader.source_name().map_or(id, |name| *self.0.entry(name.into()).or_insert(id))
    }

    pub(super) fn find(&self, id: ShaderId, dump: &Path) -> ShaderId {
        name_of(id, dump).and_then(|name| self.0.get(&name).copied()).unwrap_or(id)
    }
}

fn name_of(id: ShaderId, dump: &Path) -> Option<String> {
    let code = read_module(&dump::original(dump, id)).ok()?;
    Shader::new(&code).source_name().map(String::from)
}

/// `rule`, with names in place of ids where there are any. A rule's conditions must all hold, so
/// if only some of its shaders have names, it becomes two.
pub(super) fn by_name(mut rule: Rule, dump: &Path) -> Vec<Rule> {
    let mut names = Vec::new();
    rule.shaders.retain(|&id| name_of(id, dump).map(|name| names.push(name)).is_none());
    if names.is_empty() {
        return vec![rule];
    }
    let named = Rule { shaders: Default::default(), debug_strings: names, ..rule.clone() };
    if rule.shaders.is_empty() { vec![named] } else { vec![named, rule] }
}
