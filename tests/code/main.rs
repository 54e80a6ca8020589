//! The store of precompiled AMD code, on real RADVs. They compile and upload, but execute nothing.

mod application;
mod behaviour;
mod damage;
mod forwarding;
mod libraries;
mod objects;
mod shader_objects;
mod shaders;
mod store;
mod verbs;
mod version_1;
mod ways;

vkmend_testbed::harness!();
