//! What a module says about itself, and what it asks of its pipeline and its device.

mod adapt;
mod compare;
pub mod features;
mod interface;
mod layout;
mod portrait;
mod read;
mod structure;
mod summary;
mod workgroup;

pub use adapt::{baked_offsets, take_entry_points, take_places};
pub use compare::{FOR_EDITS, compare};
pub use features::{feature, new_features};
pub use interface::{Descriptor, DescriptorKind, Interface, Item, Role, Varying};
pub use portrait::{Profile, made_name};
pub use structure::check_structure;
pub use summary::{EntryPoint, Summary, has_baked_offsets, is_source_name};
pub use workgroup::workgroup_size;
