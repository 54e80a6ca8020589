//! A saved search, in today's format and in the one before it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use vkmend_formats::ShaderId;
use vkmend_formats::rules::Driver;

use super::trial::{Key, Names, Reach, Run};
use crate::launch::settings::Settings;

/// Each file's name has the version of its format.
const VERSION_1: &str = "search-1.json";
const VERSION_2: &str = "search-2.json";

#[derive(Serialize, Deserialize)]
pub(super) struct State<R = Run> {
    /// The caller's, which are those of the bad run.
    pub settings: Settings,
    pub runs: Vec<R>,
    /// For the rule: the name of the program with the most shaders, what each program sent, and
    /// the drivers that they used.
    pub executable: String,
    #[serde(default)]
    pub senders: BTreeMap<String, BTreeSet<ShaderId>>,
    pub drivers: Vec<Driver>,
    pub awaits_answer: bool,
    #[serde(default)]
    pub thorough: bool,
}

impl State {
    pub(super) fn new(settings: Settings) -> Self {
        let (runs, executable, senders, drivers) = Default::default();
        Self { settings, runs, executable, senders, drivers, awaits_answer: false, thorough: false }
    }

    pub(super) fn path(folder: &Path) -> PathBuf {
        folder.join(VERSION_2)
    }

    pub(super) fn read(folder: &Path) -> Result<Option<Self>> {
        let newest = || match read_json(&Self::path(folder))? {
            Some(state) => Ok(Some(state)),
            None => read_json(&folder.join(VERSION_1))?.map(migrate).transpose(),
        };
        newest()
            .with_context(|| format!("cannot resume; delete {} to start afresh", folder.display()))
    }
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        json => Ok(Some(serde_json::from_slice(&json?)?)),
    }
}

/// A run of version 1.
#[derive(Deserialize)]
struct OldRun {
    /// Such as `carry,idiv on HASH`, or `every pass off HASH`.
    trial: String,
    good: bool,
    suspects: BTreeSet<ShaderId>,
    reach: BTreeMap<String, Reach>,
}

/// "Every pass" meant those of its day, and says nothing of later ones. It becomes the passes that
/// had changed a shader by then, which is all that it did.
fn migrate(old: State<OldRun>) -> Result<State> {
    let State { settings, runs, executable, senders, drivers, awaits_answer, thorough } = old;
    let mut surveyed = Names::new();
    let migrate_run = |OldRun { trial, good, suspects, reach }| {
        surveyed.extend(reach.keys().cloned());
        let (passes, switch, shaders) = (trial.rsplit_once(' '))
            .and_then(|(rest, hash)| rest.rsplit_once(' ').map(|(list, to)| (list, to, hash)))
            .with_context(|| format!("{trial:?} is not a trial"))?;
        let passes = match passes {
            "none" => Names::new(),
            "every pass" => surveyed.clone(),
            list => list.split(',').map(String::from).collect(),
        };
        let trial = Key { passes, on: switch == "on", shaders: shaders.parse()? };
        Ok(Run { trial, good, changed: false, suspects, reach, surveyed: surveyed.clone() })
    };
    let runs = runs.into_iter().map(migrate_run).collect::<Result<_>>()?;
    Ok(State { settings, runs, executable, senders, drivers, awaits_answer, thorough })
}
