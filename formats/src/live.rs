//! The requests, and their replies.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use vkmend_spirv::Stage;

use crate::rules::Target;
use crate::{ShaderId, Subject};

/// Of these messages. A program's first line is its own, and a client leaves if that differs.
pub const VERSION: u32 = 3;

/// Each is described at the method of the client that sends it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Request {
    Program,
    Shaders {
        window: Duration,
    },
    Code(ShaderId),
    Override(Vec<Override>),
    Reload,
    UseReplaceFolder(#[serde(with = "crate::stored_path::required")] PathBuf),
    /// Which file is at this path in its container.
    Identify(#[serde(with = "crate::stored_path::required")] PathBuf),
    Progress,
    Printed,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Reply {
    Program(Program),
    Shaders(ShaderList),
    Code(Vec<u32>),
    Progress(Progress),
    Identity(Option<String>),
    Printed(Vec<String>),
    Done,
    Refused(String),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Program {
    /// As the program knows it, which in a container may not be the host's number.
    pub pid: u32,
    pub executable: String,
    pub devices: Vec<Device>,
    /// The files that it follows.
    #[serde(with = "crate::stored_path")]
    pub rules: Option<PathBuf>,
    #[serde(with = "crate::stored_path")]
    pub polyfill: Option<PathBuf>,
    #[serde(with = "crate::stored_path")]
    pub replace: Option<PathBuf>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Device {
    pub name: String,
    pub target: Target,
    /// With shader objects. A launcher has none.
    pub pipelines: usize,
    /// Those that a shader can be given, if there are several.
    #[serde(default)]
    pub subgroup_sizes: Vec<u32>,
}

/// The shaders of the pipelines and shader objects that exist, on all devices.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ShaderList {
    /// By id.
    pub shaders: Vec<ShaderUse>,
    /// How long binds were counted, and how many [frames](Progress::frames) passed meanwhile.
    pub window: Duration,
    pub frames: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ShaderUse {
    pub id: ShaderId,
    /// Its [best name](crate::rules::best_name).
    pub name: Option<String>,
    /// Of the program's own pipelines that have had it.
    #[serde(default)]
    pub compile_time: Option<Duration>,
    /// Those that it is used for. Most have one.
    pub stages: Vec<Stage>,
    pub bytes: usize,
    /// The passes and settings that the rules choose for it now, as `VKMEND_PASSES` spells them.
    pub chosen: String,
    /// Those of them that change it.
    pub applied: Vec<String>,
    pub is_replaced: bool,
    /// How often a pipeline or shader object with it was bound during the window.
    pub binds: u64,
    /// Whether one ever was. A command buffer that was recorded once may be using it still.
    pub was_bound: bool,
    /// The other shaders of the pipelines that were bound during the window, or else of all.
    pub drawn_with: Vec<(Stage, ShaderId)>,
    /// Why a change to it would need a restart, if it would.
    pub needs_restart: Option<String>,
}

impl ShaderUse {
    pub fn subject(&self) -> Subject {
        Subject::widest(self.id, self.name.as_deref())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Override {
    /// A name also reaches the variants that are yet to come.
    pub shaders: Vec<Subject>,
    pub effect: Effect,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Effect {
    Paint,
    Hide,
    /// A list such as `+idiv,-carry`, applied after the rules.
    Passes(String),
    /// The [check](crate::check) in the folder of this name, which is beside the program's socket.
    Check(String),
}

/// How far the latest change has come. "Pipelines" include shader objects.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Progress {
    /// The pipelines that are still to be rebuilt, and those of them that are in use.
    pub waiting: usize,
    pub waiting_in_use: usize,
    /// The pipelines that it has changed, and those of them that have been bound since.
    pub swapped: usize,
    pub bound: usize,
    /// The changed pipelines that are in use, and that have not been bound since.
    pub awaited: usize,
    /// Presents so far, or submissions in a program that does not present.
    pub frames: u64,
    /// What keeps its last good version, or did not get a pass, and why.
    pub problems: Vec<Problem>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Problem {
    /// `None` for one of a rules file or of the device.
    pub shader: Option<ShaderId>,
    /// A whole sentence, which names the shader or the file.
    pub text: String,
    /// Whether the rest of the change was made, as when only a pass declines.
    pub is_partial: bool,
}

impl Progress {
    /// Whether pipelines have changed, and none of them has been bound since.
    pub fn is_unbound(&self) -> bool {
        self.swapped > 0 && self.bound == 0
    }
}
