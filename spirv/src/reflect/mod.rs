//! What a module says about itself, and what it asks of its pipeline and its device.

mod adapt;
pub mod features;
mod fit;
mod interface;
mod resources;
mod summary;
mod workgroup;

pub use adapt::{take_entry_points, take_places};
pub use features::{feature, new_features};
pub use fit::{fits, fits_but_for_descriptors};
pub use interface::compare;
pub use resources::{Kind, Resource, novelties};
pub use summary::{EntryPoint, Summary, is_source_name};
pub use workgroup::workgroup_size;
