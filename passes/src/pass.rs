//! What a pass says about itself.

use std::fmt;

use spirv::Capability;
use vkmend_spirv::{Editor, Result, Watch};

use crate::case::Case;

#[derive(Clone, Copy)]
pub struct Pass {
    pub name: &'static str,
    /// One line for `vkmend passes`.
    pub cures: &'static str,
    pub on_by_default: bool,
    pub kind: PassKind,
    /// A cure for faults that nobody has named. It is exact, but too costly for `all`.
    pub is_general: bool,
    pub symptom: Symptom,
    /// What `NAME=VALUE` may say, if anything.
    pub parameter: Option<Parameter>,
    pub syntax: Syntax,
    pub needs: Needs,
    /// For an emulating pass, the capabilities that it takes out of a module.
    pub lowers: &'static [Capability],
    /// Whether a second rewrite changes nothing.
    pub settles: bool,
    /// The pass runs only on a module that has one of these, and finds them in `Module::watched`.
    pub(crate) watches: Watch,
    pub(crate) run: fn(&mut Editor) -> Result<()>,
    pub(crate) cases: fn() -> Vec<Case>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PassKind {
    /// Keeps a correct program's results within what Vulkan allows.
    Exact,
    /// Trades correctness for a working program. On only by name.
    Lossy,
    /// Gives the device a type that it lacks, and so changes which shaders a program sends.
    Emulating,
    /// Changes no code: the layer acts on it. On only by name.
    Setting,
    /// Installed programs rewrite the module, before any other pass. On only by name.
    Tool,
    /// The user's own functions. On when their file is given.
    Polyfill,
}

impl fmt::Display for PassKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Self::Exact => "exact",
            Self::Lossy => "lossy",
            Self::Emulating => "emulating",
            Self::Setting => "setting",
            Self::Tool => "tool",
            Self::Polyfill => "polyfill",
        })
    }
}

/// What a user sees of the fault that a pass cures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Symptom {
    Compiler,
    Hang,
    Garbage,
    Textures,
    Geometry,
    Colours,
    Numbers,
    MissingType,
}

impl Symptom {
    pub fn heading(self) -> &'static str {
        match self {
            Self::Compiler => "The driver crashes on a shader, refuses it or miscompiles it",
            Self::Hang => "The GPU hangs, or the device is lost",
            Self::Garbage => "Garbage or flicker that differs between drivers",
            Self::Textures => "Wrong, blurred or blocky textures",
            Self::Geometry => "Cracks, and surfaces that flicker or vanish",
            Self::Colours => "Black or white spots, and banding",
            Self::Numbers => "Wrong numbers",
            Self::MissingType => "A type that the GPU lacks",
        }
    }
}

/// The number that a pass takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parameter {
    /// With 0 the pass does without a number, and is lossy once it is given one.
    pub default: u32,
    /// At least 1.
    pub least: u32,
    pub most: u32,
    /// What it counts, in the plural.
    pub unit: &'static str,
}

/// What follows `NAME=`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// Any number of the pass's parameter, if it has one. It may be left out.
    Number,
    /// A power of two within the parameter. It must be given.
    PowerOfTwo,
    /// The name of a Vulkan extension. It must be given, and each adds to those before it.
    Extension,
    /// The name of an instruction. Each adds to those before it, and none means all.
    Instruction,
}

/// What a pass needs beyond the module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Needs {
    /// The entry point and the specialization.
    pub pipeline: bool,
    /// The pipeline's descriptor bindings too.
    pub layout: bool,
    /// The code of the pipeline's other stages too.
    pub stages: bool,
    /// Those that it may add, and whose device features the layer therefore turns on.
    pub capabilities: &'static [Capability],
}

impl Needs {
    pub const NOTHING: Self =
        Self { pipeline: false, layout: false, stages: false, capabilities: &[] };
}

impl Pass {
    /// What a pass is unless it says otherwise.
    pub(crate) const EXACT: Self = Self {
        name: "",
        cures: "",
        on_by_default: false,
        kind: PassKind::Exact,
        is_general: false,
        symptom: Symptom::Numbers,
        parameter: None,
        syntax: Syntax::Number,
        needs: Needs::NOTHING,
        lowers: &[],
        settles: true,
        watches: Watch::ops(&[]),
        run: |_| Ok(()),
        cases: Vec::new,
    };

    /// Shaders that show whether a driver has the faults that this pass cures.
    pub fn cases(&self) -> Vec<Case> {
        (self.cases)()
    }

    /// Whether [`mend`](crate::mend) runs it.
    pub const fn rewrites(&self) -> bool {
        !matches!(self.kind, PassKind::Setting | PassKind::Tool)
    }
}

impl PartialEq for Pass {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Pass {}

impl fmt::Debug for Pass {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name)
    }
}

impl fmt::Display for Pass {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name)
    }
}
