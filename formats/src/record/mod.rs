//! The crash record of one process.
//!
//! | part | holds |
//! | --- | --- |
//! | header | `vkmend record 3\n`, padded with zeros to the size of a slot |
//! | slots | the calls now inside the driver. The layer maps them, so a call costs a few stores |
//! | events | lines of JSON: the process, its devices, its shaders if asked for, what changed them, refusals, its exit |
//!
//! A slot has the id of a shader that the driver got as it was. For a changed one it has an alias,
//! which an [event](Event::Changed) explains: one shader may be compiled in several ways at once.

mod slots;

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
pub use slots::{Compiling, Slots, read_slots, this_thread_is_compiling};

use crate::case::{Blueprint, StageUse};
use crate::fixes::Sketch;
use crate::rules::Target;
use crate::{Changes, Digest, ShaderId};

pub const MAGIC: &[u8] = b"vkmend record 3\n";
const MAGIC_2: &[u8] = b"vkmend record 2\n";
const MAGIC_1: &[u8] = b"vkmend record 1\n";

#[derive(Debug)]
pub struct OtherVersion;

pub fn version(record: &[u8]) -> Result<u32, OtherVersion> {
    let known =
        [(1, MAGIC_1), (2, MAGIC_2), (3, MAGIC)].into_iter().find(|it| record.starts_with(it.1));
    known.map(|it| it.0).ok_or(OtherVersion)
}

/// A process that loaded the layer.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Process {
    /// As the process saw it, which inside a container differs from the host's.
    pub pid: u32,
    pub executable: String,
    /// It, or a fork of it, was alive when the record was read.
    pub running: bool,
    /// It called `exit`, and not from inside the driver's compiler. Whatever its other threads were
    /// compiling then is not to blame.
    pub exited: bool,
    /// Each kind of device that it created.
    pub devices: Vec<Target>,
    /// Those that a device lets a shader choose among. Only when bisecting.
    pub subgroup_sizes: BTreeSet<u32>,
    /// The kept rules that have matched a shader.
    pub matched: BTreeSet<Digest>,
    /// Where fixes are kept for it: all its shaders if one singles some out, and else the first.
    pub sketches: Vec<Sketch>,
    /// Each call that had not returned, a large one in parts. A call has no shaders if its
    /// stages came as identifiers, binaries or libraries.
    pub calls: Vec<Call>,
    /// What the driver failed to create, in order, and each once.
    pub refusals: Vec<Refusal>,
    /// Every shader that it sent.
    pub shaders: BTreeSet<ShaderId>,
    /// Only for a report: each pipeline that it asked for, and each module, with no stage or entry point.
    pub pipelines: Vec<Blueprint>,
    pub modules: Vec<StageUse>,
    /// Those that vkmend changed. Versions 1 and 2 do not say.
    pub changed: BTreeSet<ShaderId>,
    /// The layer saw a fatal signal arrive, on whichever thread. The program may have handled it.
    pub saw_fault: bool,
    /// The file of the layer that it loaded. Version 1 does not say.
    pub library: Option<String>,
}

/// A call that had not returned from the driver, or a part of a large one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    pub shaders: Vec<ShaderId>,
    /// For those of them that vkmend had changed. Versions 1 and 2 do not say.
    pub changes: BTreeMap<ShaderId, Changes>,
    /// For at least this long, since it began or last waited for a draw.
    pub lasted: Duration,
    /// Its own thread had a fatal signal, or called `exit`.
    pub faulted: bool,
    /// As the process saw it, or 0.
    pub thread: u32,
    slot: usize,
}

/// A module, a pipeline or some shader objects for which the driver returned an error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// Empty if its stages came as identifiers, binaries or libraries.
    pub shaders: Vec<ShaderId>,
    /// For those of them that vkmend had changed.
    pub changes: BTreeMap<ShaderId, Changes>,
    /// The `VkResult`.
    pub result: i32,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Event {
    Start { pid: u32, executable: String },
    Library(String),
    Device(Target),
    SubgroupSizes(Vec<u32>),
    Matched(Digest),
    Sketch(Sketch),
    Shader(ShaderId),
    Changed { alias: ShaderId, id: ShaderId, changes: Changes },
    Refused { shaders: Vec<ShaderId>, result: i32 },
    Pipeline(Blueprint),
    Module(StageUse),
    Exit,
}

impl Event {
    /// The last line may have been cut short.
    pub fn all_in(record: &[u8]) -> impl Iterator<Item = Self> {
        let lines = record.get(Slots::BYTES..).unwrap_or_default().split(|&byte| byte == b'\n');
        lines.flat_map(serde_json::from_slice)
    }
}

impl Process {
    /// `alive` is when it was last known to be.
    pub fn parse(
        bytes: &[u8],
        running: bool,
        alive: SystemTime,
    ) -> Result<Option<Self>, OtherVersion> {
        // A process that died while making its file had compiled nothing.
        let Some(mapped) = bytes.get(..Slots::BYTES) else { return Ok(None) };
        let version = version(mapped)?;
        let (calls, saw_fault) = read_slots(mapped, version, alive);
        let mut process = Process { running, calls, saw_fault, ..Process::default() };
        let mut aliases = BTreeMap::new();
        Event::all_in(bytes).for_each(|event| process.learn(event, &mut aliases));
        let calls = process.calls.iter_mut().map(|it| (&mut it.shaders, &mut it.changes));
        let refusals = process.refusals.iter_mut().map(|it| (&mut it.shaders, &mut it.changes));
        for (shaders, changes) in calls.chain(refusals) {
            for shader in shaders {
                if let Some((id, how)) = aliases.get(shader) {
                    *shader = *id;
                    changes.insert(*id, how.clone());
                }
            }
        }
        // It knew no threads, and took any end but `exit` for a fault of every call.
        if version == 1 && !process.exited && !running {
            process.calls.iter_mut().for_each(|call| call.faulted = true);
        }
        Ok(Some(process))
    }

    fn learn(&mut self, event: Event, aliases: &mut BTreeMap<ShaderId, (ShaderId, Changes)>) {
        match event {
            Event::Start { pid, executable } => (self.pid, self.executable) = (pid, executable),
            Event::Library(path) => self.library = Some(path),
            Event::Device(device) => self.devices.push(device),
            Event::SubgroupSizes(sizes) => self.subgroup_sizes.extend(sizes),
            Event::Matched(fix) => _ = self.matched.insert(fix),
            Event::Sketch(sketch) => self.sketches.push(sketch),
            Event::Shader(id) => _ = self.shaders.insert(id),
            Event::Changed { alias, id, changes } => {
                self.changed.insert(id);
                aliases.insert(alias, (id, changes));
            }
            Event::Refused { shaders, result } => {
                self.refusals.push(Refusal { shaders, changes: BTreeMap::new(), result });
            }
            Event::Pipeline(pipeline) => self.pipelines.push(pipeline),
            Event::Module(module) => self.modules.push(module),
            Event::Exit => self.exited = true,
        }
    }
}
