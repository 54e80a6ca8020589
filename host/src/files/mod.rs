//! Reading, writing and watching files.

mod atomic;
mod module;
mod stamp;

pub use atomic::write_atomically;
pub use module::{ReadError, read_module};
pub use stamp::{FileId, FileStamp};
