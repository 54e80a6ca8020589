//! A logical device, and handles that are destroyed on drop.

use std::sync::Mutex;

use ash::prelude::VkResult;
use ash::vk;
use spirv::Capability;

use crate::features::{Features, SHADER_FEATURES};
use crate::fixtures::Fixtures;
use crate::{Adapter, Error, Extension, Instance, Result, failed};

/// A device with one queue. Threads may share it.
pub struct Device {
    raw: ash::Device,
    adapter: Adapter,
    features: Features,
    pub(crate) queue_family: u32,
    has_graphics_queue: bool,
    pub(crate) queue: Mutex<vk::Queue>,
    pub(crate) fixtures: Fixtures,
}

type Create<Info, H> =
    unsafe fn(&ash::Device, &Info, Option<&vk::AllocationCallbacks>) -> VkResult<H>;
type Destroy<H> = unsafe fn(&ash::Device, H, Option<&vk::AllocationCallbacks>);

impl Adapter {
    /// Opens a device with every supported shader feature: narrow and small-float types and their
    /// storage, descriptor indexing, buffer addresses, cooperative matrices, inline stages, cache
    /// control, executable statistics and more. Robust access, `maintenance8` and `maintenance9`
    /// stay off, since they change what a shader means.
    pub fn open(&self) -> Result<Device> {
        self.open_with(&[])
    }

    /// As [`Self::open`], and with `extra`, which the device must have.
    pub fn open_with(&self, extra: &[Extension]) -> Result<Device> {
        self.open_as(extra, false)
    }

    /// As [`Self::open_with`], and with robust access to buffers if that is wanted.
    pub fn open_as(&self, extra: &[Extension], is_robust: bool) -> Result<Device> {
        let usual = SHADER_FEATURES
            .iter()
            .filter(|usual| usual.is_on(self) && !extra.iter().any(|e| e.is(usual)));
        let extensions: Vec<_> = usual.chain(extra).copied().collect();
        Device::new(self, &extensions, |all| all.robust_buffer_access(is_robust))
    }

    /// Opens a device with `extensions` and no other feature, not even those of Vulkan 1.0.
    pub fn open_only(&self, extensions: &[Extension]) -> Result<Device> {
        Device::new(self, extensions, |_| Default::default())
    }
}

impl Device {
    /// The first device of a new instance, as [`Adapter::open`] opens it.
    pub fn first() -> Result<Self> {
        Instance::new()?.first_adapter()?.open()
    }

    fn new(
        adapter: &Adapter,
        extensions: &[Extension],
        core_features: impl Fn(vk::PhysicalDeviceFeatures) -> vk::PhysicalDeviceFeatures,
    ) -> Result<Self> {
        if let Some(missing) = extensions.iter().find(|extension| !extension.is_on(adapter)) {
            return Err(Error::Lacks(missing.name.to_string_lossy().into_owned()));
        }
        let instance = adapter.instance().raw();
        // SAFETY: the adapter came from this instance.
        let families =
            unsafe { instance.get_physical_device_queue_family_properties(adapter.raw()) };
        let able = |flags| families.iter().position(|family| family.queue_flags.contains(flags));
        let drawing = able(vk::QueueFlags::COMPUTE | vk::QueueFlags::GRAPHICS);
        let queue_family = (drawing.or_else(|| able(vk::QueueFlags::COMPUTE)))
            .ok_or_else(|| Error::Lacks("a compute queue".into()))?
            as u32;

        let mut features = Features::query(adapter, extensions);
        features.core = core_features(features.core);
        let listed = extensions.iter().filter(|extension| adapter.has_extension(extension.name));
        let names: Vec<_> = listed.map(|extension| extension.name.as_ptr()).collect();
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(queue_family)
            .queue_priorities(&[1.0])];
        let info = vk::DeviceCreateInfo { p_next: features.chain(), ..Default::default() }
            .queue_create_infos(&queues)
            .enabled_extension_names(&names)
            .enabled_features(&features.core);
        // SAFETY: `info` points to live locals, and asks only for what the device reported.
        let raw = unsafe { instance.create_device(adapter.raw(), &info, None) }
            .map_err(failed("vkCreateDevice"))?;
        // SAFETY: the device was made with this queue.
        let queue = Mutex::new(unsafe { raw.get_device_queue(queue_family, 0) });

        let mut device = Self {
            raw,
            adapter: adapter.clone(),
            features,
            queue_family,
            has_graphics_queue: drawing.is_some(),
            queue,
            fixtures: Fixtures::default(),
        };
        device.fixtures.create(&device.raw)?;
        Ok(device)
    }

    pub fn raw(&self) -> &ash::Device {
        &self.raw
    }

    pub fn adapter(&self) -> &Adapter {
        &self.adapter
    }

    /// The raw instance, which `ash`'s extension loaders ask for.
    pub fn raw_instance(&self) -> &ash::Instance {
        self.adapter.instance().raw()
    }

    /// False if the capability's feature is off, and for `RoundingModeRTE` if halves lack it.
    pub fn allows(&self, capability: Capability) -> bool {
        match capability {
            Capability::RoundingModeRTE => self.rounds_halves_to_even(),
            _ => self.features.allow(capability, vk::api_version_minor(self.adapter.api_version())),
        }
    }

    fn rounds_halves_to_even(&self) -> bool {
        let mut controls = vk::PhysicalDeviceFloatControlsProperties::default();
        if self.adapter.api_version() >= vk::API_VERSION_1_2 {
            let mut all = vk::PhysicalDeviceProperties2::default().push_next(&mut controls);
            // SAFETY: the adapter came from this instance, and its version has the struct.
            unsafe {
                self.raw_instance().get_physical_device_properties2(self.adapter.raw(), &mut all)
            };
        }
        controls.shader_rounding_mode_rte_float16 == vk::TRUE
    }

    /// Whether it can draw with a fragment shader that writes to a buffer.
    pub fn draws(&self) -> bool {
        self.has_graphics_queue && self.features.core.fragment_stores_and_atomics == vk::TRUE
    }

    /// Destroys `handle` on drop, for example with `ash::Device::destroy_pipeline_cache`.
    ///
    /// # Safety
    /// The handle is this device's, and nothing else destroys it.
    pub unsafe fn own<H: Copy>(&self, handle: H, destroy: Destroy<H>) -> Owned<'_, H> {
        Owned { device: &self.raw, handle, destroy }
    }

    /// Calls `create`, which errors name `function`, and owns what it makes.
    ///
    /// # Safety
    /// `info` is valid for this device, and `destroy` goes with `create`.
    pub unsafe fn create<Info, H: Copy>(
        &self,
        function: &'static str,
        info: &Info,
        create: Create<Info, H>,
        destroy: Destroy<H>,
    ) -> Result<Owned<'_, H>> {
        // SAFETY: the caller's promise, and the new handle has no other owner.
        unsafe { Ok(self.own(create(&self.raw, info, None).map_err(failed(function))?, destroy)) }
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // SAFETY: every `Owned` borrowed the device, so they are gone, and each submission was
        // waited for.
        unsafe {
            self.fixtures.destroy(&self.raw);
            self.raw.destroy_device(None);
        }
    }
}

/// A handle that is destroyed on drop.
pub struct Owned<'d, H: Copy> {
    device: &'d ash::Device,
    handle: H,
    destroy: Destroy<H>,
}

impl<H: Copy> Owned<'_, H> {
    pub fn raw(&self) -> H {
        self.handle
    }
}

impl<H: Copy + std::fmt::Debug> std::fmt::Debug for Owned<'_, H> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.handle.fmt(formatter)
    }
}

impl<H: Copy> Drop for Owned<'_, H> {
    fn drop(&mut self) {
        // SAFETY: the promise made to `Device::own`.
        unsafe { (self.destroy)(self.device, self.handle, None) }
    }
}
