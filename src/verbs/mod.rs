//! The verbs, one file or folder each.

pub(crate) mod bisect;
pub(crate) mod check;
pub(crate) mod code;
pub(crate) mod cts;
pub(crate) mod doctor;
pub(crate) mod edit;
pub(crate) mod fix;
pub(crate) mod fixes;
pub(crate) mod hunt;
pub(crate) mod install;
pub(crate) mod manuals;
pub(crate) mod passes;
pub(crate) mod probe;
pub(crate) mod replay;
pub(crate) mod report;
pub(crate) mod rules;
pub(crate) mod run;
pub(crate) mod shaders;
pub(crate) mod trace;
pub(crate) mod uninstall;
pub(crate) mod verify;
