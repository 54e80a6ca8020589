//! Extensions and their feature structs, handled as data so that those newer than `ash` need no
//! types.

use std::ffi::{CStr, c_void};
use std::ptr;

use ash::vk::{self, StructureType as S};
use spirv::Capability;
use vkmend_spirv::reflect::features::{CORE_FEATURES, Flag, Way, ways_to_capability};

use crate::Adapter;

const FLOAT8: S = S::from_raw(1_000_567_000);
const BFLOAT16: S = S::from_raw(1_000_141_000);

/// A device extension to turn on, with every feature of its struct that the device supports.
///
/// ```
/// use vkmend_gpu::{Extension, vk};
///
/// const SHADER_OBJECT: Extension = Extension::new(vk::EXT_SHADER_OBJECT_NAME)
///     .features(vk::StructureType::PHYSICAL_DEVICE_SHADER_OBJECT_FEATURES_EXT);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Extension {
    pub(crate) name: &'static CStr,
    features: Option<S>,
    /// The oldest Vulkan 1.x whose core has all that the extension depends on.
    since_minor: u32,
    /// The Vulkan 1.x that took the extension in, after which a driver need not list it.
    core_minor: Option<u32>,
}

impl Extension {
    pub const MESH_SHADER: Self =
        with(vk::EXT_MESH_SHADER_NAME, S::PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT).since(2);

    pub const fn new(name: &'static CStr) -> Self {
        Self { name, features: None, since_minor: 1, core_minor: None }
    }

    pub const fn features(self, structure: S) -> Self {
        Self { features: Some(structure), ..self }
    }

    const fn since(self, minor: u32) -> Self {
        Self { since_minor: minor, ..self }
    }

    const fn core(self, minor: u32) -> Self {
        Self { core_minor: Some(minor), ..self }
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        self.name == other.name
    }

    pub(crate) fn is_on(&self, adapter: &Adapter) -> bool {
        let minor = vk::api_version_minor(adapter.api_version());
        self.core_minor.is_some_and(|core| minor >= core)
            || minor >= self.since_minor && adapter.has_extension(self.name)
    }
}

const fn with(name: &'static CStr, features: S) -> Extension {
    Extension::new(name).features(features)
}

#[rustfmt::skip]
pub(crate) const SHADER_FEATURES: &[Extension] = &[
    with(vk::KHR_16BIT_STORAGE_NAME, S::PHYSICAL_DEVICE_16BIT_STORAGE_FEATURES).core(1),
    with(vk::KHR_SHADER_DRAW_PARAMETERS_NAME, S::PHYSICAL_DEVICE_SHADER_DRAW_PARAMETERS_FEATURES).core(1),
    with(vk::KHR_VARIABLE_POINTERS_NAME, S::PHYSICAL_DEVICE_VARIABLE_POINTERS_FEATURES).core(1),
    with(vk::KHR_8BIT_STORAGE_NAME, S::PHYSICAL_DEVICE_8BIT_STORAGE_FEATURES).core(2),
    with(vk::KHR_BUFFER_DEVICE_ADDRESS_NAME, S::PHYSICAL_DEVICE_BUFFER_DEVICE_ADDRESS_FEATURES).core(2),
    with(vk::EXT_DESCRIPTOR_INDEXING_NAME, S::PHYSICAL_DEVICE_DESCRIPTOR_INDEXING_FEATURES).core(2),
    with(vk::EXT_SCALAR_BLOCK_LAYOUT_NAME, S::PHYSICAL_DEVICE_SCALAR_BLOCK_LAYOUT_FEATURES).core(2),
    with(vk::KHR_SHADER_ATOMIC_INT64_NAME, S::PHYSICAL_DEVICE_SHADER_ATOMIC_INT64_FEATURES).core(2),
    with(vk::KHR_SHADER_FLOAT16_INT8_NAME, S::PHYSICAL_DEVICE_SHADER_FLOAT16_INT8_FEATURES).core(2),
    with(vk::KHR_SHADER_SUBGROUP_EXTENDED_TYPES_NAME, S::PHYSICAL_DEVICE_SHADER_SUBGROUP_EXTENDED_TYPES_FEATURES).core(2),
    with(vk::KHR_VULKAN_MEMORY_MODEL_NAME, S::PHYSICAL_DEVICE_VULKAN_MEMORY_MODEL_FEATURES).core(2),
    Extension::new(vk::KHR_SHADER_FLOAT_CONTROLS_NAME).core(2),
    with(vk::KHR_DYNAMIC_RENDERING_NAME, S::PHYSICAL_DEVICE_DYNAMIC_RENDERING_FEATURES).since(2).core(3),
    with(vk::KHR_MAINTENANCE4_NAME, S::PHYSICAL_DEVICE_MAINTENANCE_4_FEATURES).core(3),
    with(vk::EXT_PIPELINE_CREATION_CACHE_CONTROL_NAME, S::PHYSICAL_DEVICE_PIPELINE_CREATION_CACHE_CONTROL_FEATURES).core(3),
    with(vk::EXT_SHADER_DEMOTE_TO_HELPER_INVOCATION_NAME, S::PHYSICAL_DEVICE_SHADER_DEMOTE_TO_HELPER_INVOCATION_FEATURES).core(3),
    with(vk::KHR_SHADER_INTEGER_DOT_PRODUCT_NAME, S::PHYSICAL_DEVICE_SHADER_INTEGER_DOT_PRODUCT_FEATURES).core(3),
    with(vk::KHR_SHADER_TERMINATE_INVOCATION_NAME, S::PHYSICAL_DEVICE_SHADER_TERMINATE_INVOCATION_FEATURES).core(3),
    with(vk::EXT_SUBGROUP_SIZE_CONTROL_NAME, S::PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES).core(3),
    with(vk::KHR_ZERO_INITIALIZE_WORKGROUP_MEMORY_NAME, S::PHYSICAL_DEVICE_ZERO_INITIALIZE_WORKGROUP_MEMORY_FEATURES).core(3),
    Extension::new(vk::KHR_SHADER_NON_SEMANTIC_INFO_NAME).core(3),
    with(vk::KHR_MAINTENANCE5_NAME, S::PHYSICAL_DEVICE_MAINTENANCE_5_FEATURES_KHR).since(3).core(4),
    with(vk::KHR_SHADER_FLOAT_CONTROLS2_NAME, S::PHYSICAL_DEVICE_SHADER_FLOAT_CONTROLS_2_FEATURES_KHR).since(2).core(4),
    with(vk::KHR_COOPERATIVE_MATRIX_NAME, S::PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR),
    with(vk::KHR_PIPELINE_EXECUTABLE_PROPERTIES_NAME, S::PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR),
    with(vk::EXT_SHADER_ATOMIC_FLOAT_NAME, S::PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT),
    with(c"VK_KHR_shader_bfloat16", BFLOAT16),
    with(c"VK_EXT_shader_float8", FLOAT8),
];

/// Every feature struct is a header and then booleans. This has room for the longest.
#[repr(C)]
struct AnyFeatures {
    structure: S,
    next: *mut c_void,
    flags: [vk::Bool32; 64],
}

/// The supported features of some extensions, ready to be turned on.
pub(crate) struct Features {
    pub(crate) core: vk::PhysicalDeviceFeatures,
    /// Linked in order. The vector never grows, so the links stay good when it moves.
    chain: Vec<AnyFeatures>,
}

// SAFETY: the pointers lead only into the vector, which nothing writes to after `query`.
unsafe impl Send for Features {}
// SAFETY: as above.
unsafe impl Sync for Features {}

impl Features {
    pub(crate) fn query(adapter: &Adapter, extensions: &[Extension]) -> Self {
        let blank =
            |structure| AnyFeatures { structure, next: ptr::null_mut(), flags: [vk::FALSE; 64] };
        let mut chain: Vec<_> =
            extensions.iter().filter_map(|extension| extension.features).map(blank).collect();
        let mut head = vk::PhysicalDeviceFeatures2::default();
        for link in chain.iter_mut().rev() {
            link.next = head.p_next;
            head.p_next = ptr::from_mut(link).cast();
        }
        // SAFETY: each link starts as a Vulkan struct does, and is at least as long as the one it
        // stands for.
        unsafe { adapter.instance().raw().get_physical_device_features2(adapter.raw(), &mut head) };
        Self { core: head.features, chain }
    }

    pub(crate) fn chain(&self) -> *const c_void {
        self.chain.first().map_or(ptr::null(), |first| ptr::from_ref(first).cast())
    }

    fn is_on(&self, Flag { structure, index }: Flag) -> bool {
        // SAFETY: the struct is nothing but as many booleans.
        let core: [vk::Bool32; 55] = unsafe { std::mem::transmute(self.core) };
        let chained = self.chain.iter().map(|link| (link.structure.as_raw(), &link.flags[..]));
        let mut all = chained.chain([(CORE_FEATURES, &core[..])]);
        all.any(|(found, flags)| found == structure && flags[usize::from(index)] == vk::TRUE)
    }

    /// On Vulkan 1.`minor`. A capability that no feature stands for is not looked at.
    pub(crate) fn allow(&self, capability: Capability, minor: u32) -> bool {
        let ways = ways_to_capability(capability as u32).unwrap_or_default();
        !ways.iter().any(|way| matches!(way, Way::Feature(_)))
            || ways.iter().any(|way| match *way {
                Way::Feature(feature) => self.is_on(feature.flag),
                Way::Version(since) => minor >= since,
                _ => false,
            })
    }
}
