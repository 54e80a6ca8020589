//! What `check`, `trace` and `verify` ask of the layer, and what it notes for them. None of it outlives
//! the verb.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use vkmend_passes::check::{Fault, Faults};
use vkmend_passes::record::Order;
use vkmend_spirv::Stage;

use crate::rules::{Driver, Shader};
use crate::{Digest, ShaderId};

/// A program may have another release's layer, which then refuses.
pub const VERSION: u32 = 3;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Request {
    pub version: u32,
    pub faults: Faults,
    /// The starts of ids or of names, in lower case. With none, every shader is checked.
    pub shaders: Vec<String>,
    /// `None` leaves it to the device's kind.
    pub hang_after: Option<Duration>,
    /// Shaders then record their values, and look for no fault.
    pub recording: Option<Recording>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recording {
    /// The length of each device's tape.
    pub words: usize,
    /// For any shader that has none of its own.
    pub usual: Option<Order>,
    pub orders: BTreeMap<ShaderId, Order>,
}

impl Recording {
    pub fn order(&self, shader: ShaderId) -> Option<&Order> {
        self.orders.get(&shader).or(self.usual.as_ref())
    }
}

impl Request {
    pub fn to_record(shaders: Vec<String>, recording: Recording) -> Self {
        let faults = Faults::from_iter([]);
        Self { version: VERSION, faults, shaders, hang_after: None, recording: Some(recording) }
    }

    /// Whether it looks for a fault inside running shaders.
    pub fn looks_inside(&self) -> bool {
        self.faults.iter().any(|it| it != Fault::Invalid)
    }

    pub fn wants(&self, shader: &Shader) -> bool {
        let name = || shader.summary()?.name.as_deref();
        (self.shaders.is_empty() || self.shaders.iter().any(|it| is_meant(it, shader.id(), name())))
            && self.recording.as_ref().is_none_or(|it| it.order(shader.id()).is_some())
    }
}

pub fn is_meant(start: &str, id: ShaderId, name: Option<&str>) -> bool {
    id.to_string().starts_with(start.trim_start_matches("0x"))
        || name.is_some_and(|name| name.to_lowercase().starts_with(start))
}

/// One form in which a device got a shader.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Note {
    pub executable: String,
    pub driver: Driver,
    /// Of the application's own code.
    pub shader: ShaderId,
    pub name: Option<String>,
    /// Of the code after any replacement and the passes, and before the instrumentation.
    pub code: Digest,
    /// `None` for a module that no pipeline has used yet.
    pub stage: Option<Stage>,
    pub variant: Option<Variant>,
    /// It cannot run before another note has given it a variant, or said why it has none.
    pub is_deferred: bool,
    /// What is not looked for, and why.
    pub unchecked: Vec<String>,
}

/// The instrumented code for one specialization and layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Variant {
    /// What the device's table knows it by.
    pub number: u16,
    /// Of what says how to read its reports.
    pub legend: Digest,
}
