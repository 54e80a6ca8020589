//! Finds out offline which pass changes which shader, since a run is dear and a rewrite is not.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use anyhow::{Context, Result};
use vkmend_formats::record::Process;
use vkmend_formats::rules::{Plan, Shader};
use vkmend_formats::{ShaderId, Subject};
use vkmend_host::files::{ReadError, read_module};
use vkmend_host::replacement::Folder;
use vkmend_host::{dump, fixes};
use vkmend_mend::{Offline, Outcome};
use vkmend_passes::{Pass, PassSet};

use super::last_resorts;
use super::search::tier;
use super::trial::{Names, Reach, Run};
use super::variants::Variants;
use crate::launch::hints;
use crate::launch::settings::Settings;

pub(super) struct Survey {
    passes: PassSet,
    last_resorts: Vec<PassSet>,
    /// The shaders that need no second look.
    known: HashSet<ShaderId>,
    reach: BTreeMap<String, Reach>,
}

impl Survey {
    pub(super) fn new(earlier: &[Run], subgroup_sizes: BTreeSet<u32>) -> Self {
        let passes = PassSet::EVERY.iter().filter(|pass| tier(pass).is_some()).collect();
        let last_resorts = last_resorts::available(subgroup_sizes);
        let survey = Self { passes, last_resorts, known: HashSet::new(), reach: BTreeMap::new() };
        let names = survey.names();
        let current = earlier.iter().filter(|run| run.surveyed.is_superset(&names));
        let reaches = current.flat_map(|run| run.reach.values());
        Self { known: reaches.flat_map(|it| it.on.union(&it.off)).copied().collect(), ..survey }
    }

    fn names(&self) -> Names {
        let passes = self.passes.iter().map(|pass| pass.name.into());
        passes.chain(self.last_resorts.iter().map(PassSet::to_string)).collect()
    }

    /// What each pass reaches, and the passes that were asked.
    pub(super) fn finish(self) -> (BTreeMap<String, Reach>, Names) {
        let names = self.names();
        (self.reach, names)
    }

    /// Adds the shaders of `processes`, which ran with `dump`.
    pub(super) fn add(
        &mut self,
        processes: &[Process],
        settings: &Settings,
        dump: &Path,
        variants: &mut Variants,
    ) -> Result<()> {
        let policy = settings.choice.policy()?;
        for process in processes {
            let own = settings.replace.as_deref().map(Folder::scan).transpose()?;
            let kept = fixes::edits_of(&process.executable);
            let replacements = own.unwrap_or_default().with_kept(kept.as_deref());
            let plans: Vec<_> = process.devices.iter().map(|it| policy.for_target(it)).collect();
            for &id in &process.shaders {
                if !self.known.insert(id) {
                    continue;
                }
                let path = dump::original(dump, id);
                let original = match read_module(&path) {
                    Ok(code) => code,
                    Err(ReadError::Io(error)) => {
                        return Err(error)
                            .with_context(|| format!("the dump lacks {}", path.display()));
                    }
                    // No pass touches a damaged module.
                    Err(_) => continue,
                };
                let shader = Shader::new(&original);
                let replacement =
                    replacements.find(&shader).into_iter().find_map(Result::ok).map(|it| it.code);
                let code = replacement.as_ref().unwrap_or(&original);
                let chosen: Vec<_> = plans.iter().map(|plan| plan.passes(&shader)).collect();
                let offline = Offline { polyfill: plans.first().and_then(Plan::polyfill) };
                let subject = Subject::widest(id, shader.source_name());
                self.add_shader((variants.identify(id, &shader), subject), code, &chosen, offline);
            }
        }
        Ok(())
    }

    /// `chosen` has the caller's passes for the shader, on each device.
    pub(super) fn add_shader(
        &mut self,
        (id, subject): (ShaderId, Subject),
        code: &[u32],
        chosen: &[PassSet],
        offline: Offline,
    ) {
        let with_values = chosen.iter().fold(self.passes, |all, &it| all | (it & self.passes));
        for &resort in &self.last_resorts {
            if chosen.iter().any(|&passes| passes & resort != resort) {
                self.reach.entry(resort.to_string()).or_default().off.insert(id);
            }
        }
        let suggested = hints::of(subject);
        for (pass, weight) in effects(offline, code, with_values) {
            let reach = self.reach.entry(pass.name.into()).or_default();
            reach.weight = reach.weight.max(weight);
            for passes in chosen {
                (if passes.contains(pass) { &mut reach.on } else { &mut reach.off }).insert(id);
            }
            if suggested.contains(pass) && reach.off.contains(&id) {
                reach.suggested.insert(id);
            }
        }
    }
}

/// Those of `passes` that change `code`, each with the number of words that it adds or takes away.
fn effects(offline: Offline, code: &[u32], passes: PassSet) -> Vec<(&'static Pass, usize)> {
    let weight = |pass: &Pass| {
        let alone = offline.mend(code, passes & pass.into()).ok().and_then(|mended| mended.code);
        alone.map_or(0, |alone| alone.len().abs_diff(code.len()))
    };
    // Not each alone, which is slow, and misses a pass that has work only in what another emits.
    // Nor once together, which misses one whose work an earlier pass took away.
    let mut left = passes;
    while let Ok(Outcome { code: Some(_), applied, .. }) = offline.mend(code, left) {
        left = left - applied.iter().map(|(pass, _)| *pass).collect();
    }
    let changes = |pass: &&Pass| {
        !left.contains(pass) || offline.depends_on_pipeline(code, passes & (*pass).into())
    };
    passes.iter().filter(changes).map(|pass| (pass, weight(pass))).collect()
}
