//! Asking the next layer about a physical device.

use std::ffi::CStr;
use std::ptr;

use ash::khr;
use ash::prelude::VkResult;
use ash::vk;
use vkmend_spirv::reflect::features::{CORE_FEATURES, Flag};

use super::chain::AnyFeatures;
use super::functions::InstanceFunctions;

/// A physical device as the next layer shows it. It is used only while its instance lives, which is
/// what makes its methods safe.
#[cfg_attr(test, derive(Default))]
pub(crate) struct Physical {
    pub handle: vk::PhysicalDevice,
    pub properties: vk::PhysicalDeviceProperties,
    pub extensions: Vec<vk::ExtensionProperties>,
    next: InstanceFunctions,
    instance_version: u32,
}

impl Physical {
    /// `None` if the next layer cannot say.
    ///
    /// # Safety
    /// `next` and `handle` belong to an instance of that version, which outlives the result's use.
    pub(crate) unsafe fn query(
        next: InstanceFunctions,
        instance_version: u32,
        handle: vk::PhysicalDevice,
    ) -> Option<Self> {
        let mut properties = vk::PhysicalDeviceProperties::default();
        let enumerate = next.enumerate_extensions?;
        // SAFETY: the caller's promise.
        let extensions = unsafe {
            next.get_properties?(handle, &mut properties);
            list(|count, out| enumerate(handle, ptr::null(), count, out)).ok()?
        };
        Some(Self { handle, properties, extensions, next, instance_version })
    }

    /// The Vulkan version that the application uses on the device.
    pub(crate) fn version(&self) -> u32 {
        self.instance_version.min(self.properties.api_version)
    }

    /// The n of that Vulkan 1.n.
    pub(super) fn minor(&self) -> u32 {
        vk::api_version_minor(self.version())
    }

    pub(crate) fn has_extension(&self, name: &CStr) -> bool {
        self.extensions.iter().any(|extension| extension.extension_name_as_c_str() == Ok(name))
    }

    /// All zeros if the driver is too old to say.
    pub(crate) fn driver(&self) -> vk::PhysicalDeviceDriverProperties<'static> {
        let mut driver = vk::PhysicalDeviceDriverProperties::default();
        if self.version() >= vk::API_VERSION_1_2 || self.has_extension(khr::driver_properties::NAME)
        {
            self.fill_properties(
                &mut vk::PhysicalDeviceProperties2::default().push_next(&mut driver),
            );
        }
        driver
    }

    /// Chain only structs whose extension or version the device has.
    pub(crate) fn fill_properties(&self, all: &mut vk::PhysicalDeviceProperties2) {
        if let Some(get) = self.usable(self.next.get_properties2, self.next.get_properties2_khr) {
            // SAFETY: the instance is alive, and the chain is borrowed for writing.
            unsafe { get(self.handle, all) };
        }
    }

    /// Those of Vulkan 1.0.
    pub(crate) fn core_features(&self) -> Option<vk::PhysicalDeviceFeatures> {
        let mut features = vk::PhysicalDeviceFeatures::default();
        // SAFETY: the instance is alive.
        unsafe { self.next.get_features?(self.handle, &mut features) };
        Some(features)
    }

    pub(super) fn memory_types(&self) -> Vec<vk::MemoryType> {
        let mut memory = vk::PhysicalDeviceMemoryProperties::default();
        if let Some(get) = self.next.get_memory {
            // SAFETY: the instance is alive.
            unsafe { get(self.handle, &mut memory) };
        }
        memory.memory_types_as_slice().into()
    }

    /// Those that a stage can be given, if there are several.
    pub(crate) fn subgroup_sizes(&self) -> Vec<u32> {
        let mut sizes = vk::PhysicalDeviceSubgroupSizeControlProperties::default();
        if self.version() >= vk::API_VERSION_1_1
            && self.has_extension(ash::ext::subgroup_size_control::NAME)
        {
            self.fill_properties(
                &mut vk::PhysicalDeviceProperties2::default().push_next(&mut sizes),
            );
        }
        let (least, most) = (sizes.min_subgroup_size, sizes.max_subgroup_size);
        let can_choose = least < most && !sizes.required_subgroup_size_stages.is_empty();
        let powers = (0..u32::BITS).map(|power| 1 << power);
        powers.filter(|size| can_choose && (least..=most).contains(size)).collect()
    }

    /// With the fewest invocations that a subgroup can have. All zero under Vulkan 1.0.
    pub(crate) fn subgroups(&self) -> (vk::PhysicalDeviceSubgroupProperties<'static>, u32) {
        let mut plain = vk::PhysicalDeviceSubgroupProperties::default();
        let mut sizes = vk::PhysicalDeviceSubgroupSizeControlProperties::default();
        let mut all = vk::PhysicalDeviceProperties2::default();
        if self.version() >= vk::API_VERSION_1_1 {
            all = all.push_next(&mut plain);
        }
        let sizes_vary = self.has_extension(ash::ext::subgroup_size_control::NAME);
        if sizes_vary {
            all = all.push_next(&mut sizes);
        }
        self.fill_properties(&mut all);
        plain.p_next = ptr::null_mut();
        (plain, if sizes_vary { sizes.min_subgroup_size } else { plain.subgroup_size })
    }

    /// Which of the members of `VkPhysicalDeviceFloatControlsProperties` are not zero.
    pub(super) fn float_controls(&self) -> [bool; 64] {
        let structure = vk::StructureType::PHYSICAL_DEVICE_FLOAT_CONTROLS_PROPERTIES.as_raw();
        let mut controls = AnyFeatures::with(Flag { structure, index: 0 });
        if self.minor() >= 2 || self.has_extension(khr::shader_float_controls::NAME) {
            let p_next = (&raw mut controls).cast();
            self.fill_properties(&mut vk::PhysicalDeviceProperties2 {
                p_next,
                ..Default::default()
            });
        }
        controls.flags.map(|it| it != vk::FALSE)
    }

    pub(super) fn has(&self, flag: Flag) -> bool {
        let is_known = flag.core_since().is_some_and(|since| self.minor() >= since)
            || flag.extensions().any(|it| self.has_extension(it));
        let get = self.usable(self.next.get_features2, self.next.get_features2_khr);
        let (Some(get), mut found) = (get.filter(|_| is_known), AnyFeatures::with(flag)) else {
            return false;
        };
        let mut head =
            vk::PhysicalDeviceFeatures2 { p_next: (&raw mut found).cast(), ..Default::default() };
        let head = if flag.structure == CORE_FEATURES { head.p_next.cast() } else { &raw mut head };
        // SAFETY: the instance is alive, and the device knows the struct, for which there is room.
        unsafe { get(self.handle, head) };
        found.flags[usize::from(flag.index)] != vk::FALSE
    }

    /// The products of cooperative matrices, on a device that has that feature.
    pub(crate) fn matrix_products(&self) -> Vec<vk::CooperativeMatrixPropertiesKHR<'static>> {
        let structure = vk::StructureType::PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR.as_raw();
        let has_them = self.has(Flag { structure, index: 0 });
        let Some(query) = self.next.get_matrices.filter(|_| has_them) else { return Vec::new() };
        // SAFETY: the instance is alive, and the device has the extension.
        list(|count, out| unsafe { query(self.handle, count, out) }).unwrap_or_default()
    }

    /// Of a function of `VK_KHR_get_physical_device_properties2`, the alias that the layer may call.
    fn usable<F>(&self, core: Option<F>, khr: Option<F>) -> Option<F> {
        if self.instance_version >= vk::API_VERSION_1_1 { core } else { khr }
    }
}

/// Runs one of Vulkan's count-then-fill queries.
fn list<T: Clone + Default>(query: impl Fn(*mut u32, *mut T) -> vk::Result) -> VkResult<Vec<T>> {
    let mut count = 0;
    query(&mut count, ptr::null_mut()).result()?;
    let mut items = vec![T::default(); count as usize];
    query(&mut count, items.as_mut_ptr()).result()?;
    items.truncate(count as usize);
    Ok(items)
}
