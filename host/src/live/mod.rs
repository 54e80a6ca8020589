//! Work on a running program: what the command and the layer say to each other.
//!
//! Each live program listens on a Unix socket of its own, in a folder that only its user can
//! enter. A [`Client`] sends one [`Request`] at a time and reads one [`Reply`], each a line of JSON.
//! Whatever it has overridden ends with its connection.

mod client;
mod socket;

pub use client::{Client, programs};
pub use socket::{Channel, Listener, folder, is_on};
