//! Asks the driver not to optimise the pipelines that a shader is in.

use crate::{Pass, PassKind, Symptom};

pub(super) const PASS: Pass = Pass {
    name: "no-optimization",
    cures: "faults in the driver's optimiser",
    kind: PassKind::Setting,
    symptom: Symptom::Compiler,
    ..Pass::EXACT
};

impl Pass {
    pub const NO_OPTIMIZATION: &Self = &PASS;
}
