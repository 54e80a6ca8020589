//! The layer's state for each instance.

use std::sync::{Arc, Mutex};

use ash::vk;

use super::registry::Registry;
use crate::features::emulate::Offer;
use crate::features::hide::Hidden;
use crate::process::guard::{guard, lock};
use crate::process::settings::Settings;
use crate::shader::gpu::Gpu;
use crate::vulkan::functions::InstanceFunctions;
use crate::vulkan::link::{GetPhysicalDeviceProcAddr, Link};
use crate::vulkan::physical::Physical;

/// Also finds the instance of a physical device.
pub(crate) static INSTANCES: Registry<Instance> = Registry::new();

pub(crate) struct Instance {
    pub handle: vk::Instance,
    pub link: Link<Option<GetPhysicalDeviceProcAddr>>,
    pub next: InstanceFunctions,
    /// `None` while the layer is disabled.
    pub settings: Option<&'static Settings>,
    /// The highest version that the application uses.
    pub api_version: u32,
    pub application: String,
    pub engine: String,
    pub adapters: Mutex<Vec<Arc<Adapter>>>,
}

/// A physical device, and what the layer adds to it and takes away.
pub(crate) struct Adapter {
    pub gpu: Arc<Gpu>,
    pub offer: Offer,
    pub hidden: Hidden,
}

impl Instance {
    /// The physical device, described on first use. `None` means that hooks only forward.
    ///
    /// # Safety
    /// `handle` belongs to this instance, which outlives the result's use.
    pub(crate) unsafe fn adapter(&self, handle: vk::PhysicalDevice) -> Option<Arc<Adapter>> {
        let mut known = lock(&self.adapters);
        // What a fork's child makes of its parent's instance is its own.
        known.retain(|it| !it.gpu.settings.birth.is_inherited());
        if let Some(adapter) = known.iter().find(|it| it.gpu.physical.handle == handle) {
            return Some(adapter.clone());
        }
        let adapter = guard(|| {
            let settings = self.settings?.own();
            // SAFETY: the caller's promise.
            let physical = unsafe { Physical::query(self.next, self.api_version, handle) }?;
            let gpu = Gpu::new(physical, &self.application, &self.engine, settings);
            let offer = Offer::new(&gpu);
            Some(Adapter {
                hidden: Hidden::new(&gpu, &offer.extensions()),
                offer,
                gpu: Arc::new(gpu),
            })
        })??;
        Some(known.push_mut(Arc::new(adapter)).clone())
    }
}
