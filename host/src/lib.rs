//! The operating system, for the layer and the command alike: files, sockets, processes and tools.

pub mod check;
pub mod dump;
pub mod env;
pub mod files;
pub mod fixes;
mod flatpak;
pub mod live;
pub mod logs;
pub mod private;
pub mod process;
pub mod record;
pub mod replacement;
pub mod rules;
pub mod socket;
pub mod tools;
