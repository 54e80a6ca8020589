//! The Vulkan layer. It knows no opcode: [`vkmend_passes`] does the rewriting.
//!
//! Its folders are floors, declared here from the top down. No import goes up or in a circle, and
//! no feature imports another: `tests/layer/floors.rs` reads this order and checks that.
//!
//! Each hook is `unsafe` on Vulkan's own terms: its arguments are valid as the specification
//! demands. The `SAFETY` comments call that "valid usage".

mod entry;

mod hooks;

mod state;

mod features;

mod shader;

mod objects;

mod process;

mod vulkan;
