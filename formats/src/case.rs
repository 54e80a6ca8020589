//! The `case.json` of a report: one pipeline, and how a driver fails on it.

use serde::{Deserialize, Serialize};

use crate::{Changes, ShaderId};

pub const VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Case {
    pub version: u32,
    pub fault: Fault,
    /// The fault has shown outside the program.
    pub is_confirmed: bool,
    /// The vendor's and the device's id. Such a device is preferred.
    pub device: [u32; 2],
    pub pipeline: Blueprint,
    /// The index of the stage whose code is `reduced.spv`. The others' is `stage-N.spv`.
    pub main: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", tag = "kind")]
pub enum Fault {
    /// The frames are the innermost outside the C library, as `library+offset`.
    Crash {
        signal: Option<i32>,
        frames: Vec<String>,
    },
    Hang {
        seconds: f64,
    },
    /// With the `VkResult`.
    Refusal {
        result: i32,
    },
    /// The one stage is a kernel, whose buffer starts as `inputs.bin`. Its loops make fewer turns.
    Miscompile {
        turns: u32,
    },
}

/// What a compiler is most likely to depend on. Numbers are Vulkan's, and 0 stands for "not known".
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Blueprint {
    pub stages: Vec<StageUse>,
    pub descriptors: Vec<DescriptorSlot>,
    pub push_constant_bytes: u32,
    pub is_robust: bool,
    pub is_unoptimized: bool,
    pub state: State,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StageUse {
    pub stage: u32,
    /// The program's own code, and what the driver got.
    pub shader: ShaderId,
    pub sent: ShaderId,
    pub changes: Changes,
    pub entry: String,
    /// Each specialization constant's id and bytes.
    pub constants: Vec<(u32, Vec<u8>)>,
    pub subgroup_size: Option<u32>,
    pub flags: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DescriptorSlot {
    pub set: u32,
    pub binding: u32,
    pub kind: i32,
    pub count: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    /// Each one's location and format.
    pub attributes: Vec<(u32, i32)>,
    pub topology: Option<i32>,
    pub patch_points: u32,
    pub samples: u32,
    pub shades_samples: bool,
    pub color_formats: Vec<i32>,
}

impl StageUse {
    /// Of code that is used as it is, and with no setting.
    pub fn plain(stage: u32, code: &[u32], entry: &str) -> Self {
        let (shader, changes, entry) = (ShaderId::of(code), Changes::default(), entry.into());
        Self {
            stage,
            shader,
            sent: shader,
            changes,
            entry,
            constants: Vec::new(),
            subgroup_size: None,
            flags: 0,
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum BadCase {
    #[error("it is of version {0}, and this vkmend reads {VERSION}")]
    Version(u32),
    #[error("it has no stage {0}")]
    Stage(usize),
    #[error(transparent)]
    Syntax(#[from] serde_json::Error),
}

impl Case {
    pub fn parse(text: &str) -> Result<Self, BadCase> {
        #[derive(Deserialize)]
        struct Head {
            version: u32,
        }
        match serde_json::from_str::<Head>(text)?.version {
            VERSION => {}
            other => return Err(BadCase::Version(other)),
        }
        let case: Self = serde_json::from_str(text)?;
        if case.main < case.pipeline.stages.len() {
            Ok(case)
        } else {
            Err(BadCase::Stage(case.main))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn version_1_opens() {
        let text = r#"{"version":1,"fault":{"kind":"crash","signal":11,"frames":["libvulkan_radeon.so+0x1f"]},"is_confirmed":true,"device":[4098,29471],"pipeline":{"stages":[{"stage":32,"shader":"00000000000000a1","sent":"00000000000000b2","changes":{"passes":["idiv"]},"entry":"main","constants":[[3,[1,0,0,0]]],"subgroup_size":32,"flags":2}],"descriptors":[{"set":0,"binding":1,"kind":7,"count":1}],"push_constant_bytes":16,"is_robust":true,"is_unoptimized":false,"state":{"attributes":[[0,106]],"topology":3,"patch_points":0,"samples":4,"shades_samples":false,"color_formats":[37]}},"main":0}"#;
        assert_eq!(serde_json::to_string(&Case::parse(text).unwrap()).unwrap(), text);
        assert!(matches!(Case::parse(r#"{"version":2}"#), Err(BadCase::Version(2))));
    }
}
