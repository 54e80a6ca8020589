//! What the layer knows of the application's command buffers. Only live work asks.

pub(crate) mod clock;
mod recordings;

pub(crate) use self::recordings::{Bind, Point, Recordings};
