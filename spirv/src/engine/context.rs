//! What is known of a shader beyond its code.

use spirv::{Capability, CooperativeMatrixUse};

use crate::{Polyfill, Stage};

#[derive(Clone, Copy, Debug, Default)]
pub struct Context<'a> {
    /// `None` while only the module is known.
    pub pipeline: Option<Pipeline<'a>>,
    /// The graphics stages that are created together with this one, itself included, in order.
    /// Filled in only for a pass that needs them, and empty if one is not known or is replaced.
    pub stages: &'a [Peer<'a>],
    /// The driver lacks clip or cull distances, which the layer has offered.
    pub lacks_distances: bool,
    /// The device has VK_EXT_depth_range_unrestricted on.
    pub has_unrestricted_depth: bool,
    /// Those that a pass may add, because their device features are on.
    pub capabilities: &'a [Capability],
    pub polyfill: Option<&'a Polyfill>,
    /// `None` where there is no device to ask.
    pub matrices: Option<&'a DeviceMatrices>,
    /// The device has `vulkanMemoryModel` on and `vulkanMemoryModelDeviceScope` off. No shader may
    /// then use that scope, whatever its own memory model.
    pub forbids_device_scope: bool,
    /// How many output components a vertex, an evaluation and a geometry shader may have. Where
    /// this says less, every device allows 64.
    pub output_components: [u32; 3],
    /// Judges the module after each pass, in place of [`verify`](crate::verify) in a debug build.
    pub validator: Option<Validator>,
}

/// One stage of a pipeline, with the application's own code.
#[derive(Clone, Debug)]
pub struct Peer<'a> {
    pub stage: Stage,
    pub entry: Vec<u8>,
    pub code: &'a [u32],
}

/// Fails with what is wrong.
pub type Validator = fn(&[u32]) -> Result<(), String>;

/// The cooperative matrices that a driver lists.
#[derive(Clone, Debug, Default)]
pub struct DeviceMatrices {
    pub types: Vec<MatrixType>,
    /// The fewest invocations that a subgroup can have.
    pub least_subgroup: u32,
    /// `maxComputeSharedMemorySize`.
    pub shared_bytes: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MatrixType {
    /// Otherwise an integer of either sign.
    pub is_float: bool,
    pub bits: u32,
    pub usage: CooperativeMatrixUse,
    /// The scope, the rows and the columns. `None` if the driver has shapes beyond its list.
    pub shape: Option<[u32; 3]>,
}

/// How a pipeline, or a shader object, uses the module. The default is no use in particular.
#[derive(Clone, Copy, Debug, Default, Hash)]
pub struct Pipeline<'a> {
    /// The entry point's stage and name.
    pub entry: Option<(Stage, &'a [u8])>,
    /// Each specialization constant's id and bytes.
    pub constants: &'a [(u32, &'a [u8])],
    /// Filled in only for a pass that needs the layout.
    pub bindings: &'a [Binding],
}

/// Where a range of bindings finds its resources on a descriptor heap. It tells no array's length.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Mapping {
    pub set: u32,
    pub first_binding: u32,
    pub binding_count: u32,
    /// `VkSpirvResourceTypeFlagsEXT` and `VkDescriptorMappingSourceEXT`.
    pub resource_mask: u32,
    pub source: i32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Binding {
    pub set: u32,
    pub binding: u32,
    /// How many descriptors the layout has there.
    pub count: u32,
    /// Their type, and the stages that see them, as Vulkan numbers these.
    pub descriptor_type: i32,
    pub stages: u32,
}
