//! The Vulkan layer. It knows no opcode: [`vkmend_passes`] does the rewriting.
//!
//! Its folders are floors, declared here from the top down. No import goes up or in a circle, and
//! no feature imports another: `tests/floors.rs` checks that.
//!
//! Each hook is `unsafe` on Vulkan's own terms: its arguments are valid as the specification
//! demands. The `SAFETY` comments call that "valid usage".

mod entry;

mod hooks;

mod state;

mod features;

mod shader;

mod commands;

mod objects;

mod process;

mod vulkan;
