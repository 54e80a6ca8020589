//! Keeps a program off a path that the driver gets wrong. The names are in
//! [`PassSet::hidden_extensions`](super::PassSet::hidden_extensions).

use crate::{Pass, PassKind, Symptom, Syntax};

pub(super) const PASS: Pass = Pass {
    name: "hide-extension",
    cures: "faults that come with the use of a device extension",
    kind: PassKind::Setting,
    symptom: Symptom::Garbage,
    syntax: Syntax::Extension,
    ..Pass::EXACT
};

impl Pass {
    pub const HIDE_EXTENSION: &Self = &PASS;
}
