//! From a cure that a verb has found to the rule that keeps it.

use anyhow::Result;
use vkmend_formats::ShaderId;
use vkmend_formats::fixes::Sketch;
use vkmend_formats::rules::{Change, Driver, Rule, Shader, file_name};
use vkmend_host::rules;
use vkmend_passes::{PassKind, PassSet};
use vkmend_spirv::reflect::is_source_name;

use crate::launch::fixes;
use crate::ui::{joined, one_line};

/// These only say in other words what a valid shader means, so if one helps, the driver was wrong.
const RESTATING: [&str; 21] = [
    "bitops",
    "carry",
    "constant-tables",
    "copy-logical",
    "flatten-ifs",
    "frexp",
    "idiv",
    "inline",
    "no-optimization",
    "optimize",
    "plain-barriers",
    "plain-branches",
    "plain-forms",
    "precision",
    "remainder",
    "return-on-discard",
    "round-once",
    "soft-frexp",
    "specialize",
    "strip-debug",
    "wrapping-loops",
];

#[derive(clap::Args, Clone, Copy, Default)]
pub(crate) struct Keep {
    /// Add the cure to your own rules, for every later run under the layer
    #[arg(long)]
    pub save: bool,
    /// Limit the rule to the shaders at fault, and to this release of any driver that it names
    #[arg(long)]
    pub narrow: bool,
}

#[derive(Clone)]
pub(crate) struct Culprit {
    pub id: ShaderId,
    /// Any name serves the note. Only a Direct3D name is matched.
    pub name: Option<String>,
}

impl Culprit {
    /// It also remembers the look of `code`, for when an update has changed the shader's id.
    pub(crate) fn new(id: ShaderId, name: Option<String>, code: &[u32]) -> Self {
        let sketch = Sketch::of(&Shader::with_id(code, id));
        // A pass may have stripped the code of its Direct3D name.
        let name = name.or_else(|| sketch.name.clone());
        let own = name.clone().filter(|it| is_source_name(it)).or(sketch.name.clone());
        if !sketch.stages.is_empty() {
            vkmend_host::fixes::remember(&Sketch { name: own, ..sketch });
        }
        Self { id, name }
    }
}

pub(crate) struct Cure {
    /// The one that found it.
    pub verb: &'static str,
    /// Those that sent the culprits, by path or by name.
    pub programs: Vec<String>,
    /// Empty unless the fault is theirs.
    pub drivers: Vec<Driver>,
    /// With none, the cure is for every shader.
    pub culprits: Vec<Culprit>,
    pub change: Change,
}

/// Whether a fault that `change` cures must be the driver's.
pub(crate) fn blames_driver(change: Change) -> bool {
    let passes = change.enabled();
    !passes.is_empty()
        && passes.iter().all(|pass| pass.is_general || RESTATING.contains(&pass.name))
}

/// Those that `change` turns on, and with which a correct shader may give other results.
pub(crate) fn lossy_passes(change: Change) -> PassSet {
    let passes = change.enabled();
    passes.iter().filter(|pass| passes.kind(pass) == PassKind::Lossy).collect()
}

impl Cure {
    /// One rule. A rule's conditions must all hold, so there are two where it singles out some
    /// shaders by name and some by id.
    pub(crate) fn rules(&self, narrow: bool) -> Vec<Rule> {
        let versions = self.drivers.iter().filter(|_| narrow);
        let wide = Rule {
            note: self.note(),
            // The rule is for sharing, and a path may have the user's name in it.
            executables: distinct(
                self.programs
                    .iter()
                    .map(|it| file_name(it).trim().to_owned())
                    .filter(|it| !it.is_empty()),
            ),
            drivers: distinct(self.drivers.iter().map(|driver| driver.id)),
            driver_versions: distinct(versions.map(|driver| driver.version.series().into())),
            change: self.change,
            ..Rule::default()
        };
        if self.culprits.is_empty() || (self.is_harmless() && !narrow) {
            return vec![wide];
        }
        let (mut by_name, mut by_id) = (wide.clone(), wide);
        for Culprit { id, name } in &self.culprits {
            match name.as_ref().filter(|name| is_source_name(name)) {
                Some(name) => by_name.debug_strings.push(name.clone()),
                None => _ = by_id.shaders.insert(*id),
            }
        }
        [by_name, by_id].into_iter().filter(Rule::looks_at_shaders).collect()
    }

    /// Whether the program's other shaders can bear it. They may need a pass that is turned off.
    fn is_harmless(&self) -> bool {
        let passes = self.change.enabled();
        self.change.disabled().is_empty()
            && passes.iter().all(|pass| passes.kind(pass) == PassKind::Exact)
    }

    fn note(&self) -> String {
        let culprit = |Culprit { id, name }: &Culprit| match name {
            Some(name) => format!("{id} ({})", one_line(name)),
            None => id.to_string(),
        };
        let mut note = format!("Found by vkmend {}: {}", self.verb, self.change);
        if !self.culprits.is_empty() {
            note += &format!(" for {}", joined(self.culprits.iter().map(culprit), ", "));
        }
        if !self.drivers.is_empty() {
            note += &format!(" on {}", joined(&self.drivers, " and "));
        }
        if !lossy_passes(self.change).is_empty() {
            note += ". It is lossy";
        }
        note
    }
}

fn distinct<T: PartialEq>(items: impl Iterator<Item = T>) -> Vec<T> {
    items.fold(Vec::new(), |mut kept, item| {
        kept.extend((!kept.contains(&item)).then_some(item));
        kept
    })
}

impl Keep {
    /// With `--save`, adds `cures` to the user's own rules, and says so.
    pub(crate) fn save<'a>(self, cures: impl IntoIterator<Item = &'a Rule>) -> Result<()> {
        if !self.save {
            return Ok(());
        }
        let path = fixes::rules_file()?;
        let added = cures.into_iter().map(|rule| rules::keep(&path, rule));
        let added = added.collect::<Result<Vec<bool>, _>>()?;
        let what = match (added.len(), added.contains(&true)) {
            (0, _) => "there is no cure to be",
            (1, true) => "the cure is",
            (_, true) => "the cures are",
            (_, false) => "that was already",
        };
        eprintln!("vkmend: {what} kept in {}", path.display());
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use vkmend_passes::Pass;

    use super::*;

    const NAME: &str = "fs.bd0fafe0f8ea6f56e07eee167c581f09";

    fn rules(change: &str, narrow: bool) -> Vec<String> {
        let change = change.parse().unwrap();
        let driver = Driver { id: "radv".parse().unwrap(), version: "25.0.7".parse().unwrap() };
        let culprits = [(1, "water.frag"), (2, NAME)];
        let cure = Cure {
            verb: "bisect",
            programs: vec![r"C:\users\me\game.exe".into()],
            drivers: Vec::from_iter(blames_driver(change).then_some(driver)),
            culprits: culprits
                .map(|(id, it)| Culprit { id: id.into(), name: Some(it.into()) })
                .into(),
            change,
        };
        let keys = |rule: Rule| {
            assert!(rule.note.contains("0000000000000001 (water.frag)"), "{rule}");
            assert_eq!(rule.executables, ["game.exe"]);
            joined(rule.to_string().lines().skip(2).flat_map(|it| it.split(' ').next()), " ")
        };
        cure.rules(narrow).into_iter().map(keys).collect()
    }

    #[test]
    fn only_an_exact_pass_covers_the_program_and_only_the_drivers_fault_names_it() {
        assert!(RESTATING.iter().all(|name| Pass::named(name).is_ok()));
        assert_eq!(rules("+zero-init", false), ["executable enable"]);
        assert_eq!(rules("+remainder", false), ["driver executable enable"]);
        assert_eq!(rules("+remainder", true)[1], "driver driver-version executable shader enable");
        for change in ["+clamp-domains", "+zero-init,+cap-loops", "+subgroup-size=32"] {
            assert_eq!(
                rules(change, false),
                ["executable debug-string enable", "executable shader enable"]
            );
        }
        assert_eq!(rules("-carry", false)[1], "executable shader disable");
    }
}
