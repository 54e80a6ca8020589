//! What vkmend stores or sends. Nothing here opens a file or a socket.

#![forbid(unsafe_code)]

pub mod case;
mod changes;
pub mod check;
mod digest;
pub mod dump;
pub mod fixes;
mod id;
pub mod live;
pub mod marks;
mod printable;
pub mod record;
pub mod rules;
pub mod stored_path;
mod subject;

pub use changes::Changes;
pub use digest::{Digest, Digester};
pub use id::{BadShaderId, ShaderId};
pub use printable::{is_control, printable};
pub use subject::Subject;
