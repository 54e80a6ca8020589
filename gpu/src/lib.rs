//! A small Vulkan client for the probe, the doctor, the tests and the benchmarks.
//!
//! An [`Instance`] lists [`Adapter`]s (physical devices), and an adapter opens a [`Device`] with
//! every shader feature that it supports turned on. All pipelines share one layout: a storage
//! buffer at set 0, binding 0.
//!
//! ```no_run
//! # fn main() -> vkmend_gpu::Result<()> {
//! # let code: Vec<u32> = Vec::new();
//! let device = vkmend_gpu::Device::first()?;
//! if device.executes()? {
//!     let after = device.run(&code, &[1, 2, 3, 4], 1)?;
//!     println!("{} gives {after:?}", device.adapter().info().name);
//! }
//! # Ok(()) }
//! ```
//!
//! For anything else, each wrapper's `raw()` gives the `ash` object, and [`Device::own`] destroys a
//! handle on drop. A function that must trust a handle which it is given is `unsafe`.
//!
//! Shaders reach the driver unchecked, and a driver may crash on one. Callers that want to survive
//! that use a child process.

mod adapter;
mod canvas;
mod depth;
mod device;
mod execute;
mod features;
mod fixtures;
mod instance;
mod job;
mod pipeline;
mod resources;

pub use adapter::{Adapter, AdapterInfo};
pub use ash::{self, vk};
pub use canvas::{Canvas, Done};
pub use device::{Device, Owned};
pub use features::Extension;
pub use instance::{Instance, InstanceOptions, Message};
pub use job::{Job, Shader, Work, pack_constants};
pub use pipeline::{Executable, Module, Pipeline};
pub use resources::RESOURCES;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot load the Vulkan loader: {0}")]
    NoLoader(ash::LoadingError),
    #[error("the Vulkan loader finds no driver with a device")]
    NoDevice,
    #[error("the device lacks {0}")]
    Lacks(String),
    #[error("{function} returned VK_{result:?}")]
    Call { function: &'static str, result: vk::Result },
}

/// For `map_err`: names the function that failed.
fn failed(function: &'static str) -> impl Fn(vk::Result) -> Error {
    move |result| Error::Call { function, result }
}

/// One of the strings that Vulkan returns in a fixed array.
fn text(name: std::result::Result<&std::ffi::CStr, std::ffi::FromBytesUntilNulError>) -> String {
    name.unwrap_or_default().to_string_lossy().into_owned()
}
