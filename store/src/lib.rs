//! Precompiled AMD code: the store that the layer forwards from, and its entries as ELF code objects.
//!
//! RADV crashes on a damaged blob and silently runs a foreign one, so every guard is here: an [`Entry`] is
//! checksummed, and a [`Store`] gives it out only from the one path that its [`Driver`] and key name.

#![forbid(unsafe_code)]

mod builds;
mod chip;
mod driver;
#[cfg(feature = "elf")]
pub mod elf;
mod entry;
mod framing;
mod radv;
mod store;
#[cfg(test)]
mod tests;

pub use builds::loaded_builds;
pub use chip::Processor;
pub use driver::{Driver, Origin, Route};
pub use entry::{Blob, Entry, Kind, Source, Unusable};
pub use radv::{Opaque, Program};
pub use store::{Store, StoreFile};
