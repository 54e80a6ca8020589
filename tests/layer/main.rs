//! The layer from outside: under real loaders on real drivers, and over a spy where no driver can
//! show what it was given.

#![allow(clippy::undocumented_unsafe_blocks, reason = "each block is a plain Vulkan call")]

mod bad_input;
mod chains;
mod dispatch;
mod dump;
mod entry_points;
mod features;
mod forks;
mod harmless;
mod heap;
mod live;
mod loading;
#[path = "../../layer/src/vulkan/newer.rs"]
mod newer;
mod programs;
mod record;
mod replace;
mod routes;
mod saved;
mod second_stop;
mod settings;
mod spy;
mod standard_error;
mod stress;
mod support;
mod verbs;

vkmend_testbed::harness!();
