//! Offers `VK_EXT_shader_float8` and `VK_KHR_shader_bfloat16` on a driver that lacks them.
//!
//! An [`Offer`] is what a physical device gains. When an application accepts some of it, the layer
//! takes that out of the device's request and turns on what the lowered code needs instead. The
//! device's [`Lowering`] then sees to it that no shader with such a type reaches the driver.

mod distances;
mod matrices;

use std::ffi::{CStr, c_void};

use ash::prelude::VkResult;
use ash::vk;
use spirv::Capability;
use vkmend_mend::{Lowering, Offered};
use vkmend_passes::{Pass, PassSet};

pub(crate) use self::distances::Distances;
use crate::shader::gpu::Gpu;
use crate::vulkan::chain::find_output;
use crate::vulkan::needs;
use crate::vulkan::newer::{
    self, PhysicalDeviceShaderBfloat16FeaturesKHR as Bfloat16Features,
    PhysicalDeviceShaderFloat8FeaturesEXT as Float8Features,
};
use crate::vulkan::request::DeviceRequest;

const LAYOUTS: &CStr = ash::khr::workgroup_memory_explicit_layout::NAME;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Emulated {
    Float8,
    Bfloat16,
}

impl Emulated {
    const ALL: [Self; 2] = [Self::Float8, Self::Bfloat16];

    /// The pass among `passes` that lowers the extension's types.
    fn pass(self, passes: PassSet) -> Option<&'static Pass> {
        let types = match self {
            Self::Float8 => Capability::Float8EXT,
            Self::Bfloat16 => Capability::BFloat16TypeKHR,
        };
        passes.iter().find(|pass| pass.lowers.contains(&types))
    }

    fn extension(self) -> &'static CStr {
        match self {
            Self::Float8 => newer::EXT_SHADER_FLOAT8_NAME,
            Self::Bfloat16 => newer::KHR_SHADER_BFLOAT16_NAME,
        }
    }

    /// What the lowered code may declare. Only with explicit layouts is shared memory among that.
    fn needs(self, has_layouts: bool) -> &'static [Capability] {
        use Capability::*;
        let all @ [without_layouts @ .., _] = match self {
            Self::Float8 => &[
                Int8,
                StorageBuffer8BitAccess,
                UniformAndStorageBuffer8BitAccess,
                StoragePushConstant8,
                WorkgroupMemoryExplicitLayout8BitAccessKHR,
            ],
            Self::Bfloat16 => &[
                Int16,
                StorageBuffer16BitAccess,
                UniformAndStorageBuffer16BitAccess,
                StoragePushConstant16,
                WorkgroupMemoryExplicitLayout16BitAccessKHR,
            ],
        };
        if has_layouts { all } else { without_layouts }
    }

    /// Takes the feature struct out of `request`, and says what the application wanted of it.
    fn take_asked(self, request: &mut DeviceRequest<'_>) -> Asked {
        let mut chain = request.chain();
        // A driver skips a struct that it does not know, so one that cannot be unlinked may stay.
        let (others, matrices) = match self {
            Self::Float8 => {
                let asked = chain.find::<Float8Features>().copied().unwrap_or_default();
                let _ = chain.remove::<Float8Features>();
                (asked.shader_float8, asked.shader_float8_cooperative_matrix)
            }
            Self::Bfloat16 => {
                let asked = chain.find::<Bfloat16Features>().copied().unwrap_or_default();
                let _ = chain.remove::<Bfloat16Features>();
                let others = asked.shader_b_float16_type | asked.shader_b_float16_dot_product;
                (others, asked.shader_b_float16_cooperative_matrix)
            }
        };
        let types = others | matrices != vk::FALSE || request.has_extension(self.extension());
        Asked { types, matrices: matrices != vk::FALSE }
    }
}

struct Asked {
    types: bool,
    matrices: bool,
}

/// What the layer adds to a physical device.
#[derive(Default)]
pub(crate) struct Offer {
    extensions: Vec<(Emulated, &'static Pass)>,
    pub matrices: Vec<matrices::Product>,
    with_matrices: Vec<Emulated>,
    pub distances: Distances,
}

impl Offer {
    pub(crate) fn new(gpu: &Gpu) -> Self {
        let mut offer = Self { distances: Distances::new(gpu), ..Self::default() };
        // An extension is the whole device's, so rules for single shaders have no say.
        let chosen = |it: Emulated| Some((it, it.pass(gpu.plan.usual())?));
        for (emulated, pass) in Emulated::ALL.into_iter().filter_map(chosen) {
            let (name, extension) = (&gpu.name, emulated.extension().to_string_lossy());
            if gpu.physical.has_extension(emulated.extension()) {
                log::info!("{name}: the driver has {extension}, so {pass} stays off");
                continue;
            }
            match needs::lacking(emulated.needs(gpu.physical.has_extension(LAYOUTS)), &gpu.physical)
                .as_slice()
            {
                [] => offer.extensions.push((emulated, pass)),
                lacking => gpu.settings.warn_once(format_args!(
                    "{name}: {extension} is not offered: the device lacks {}",
                    lacking.join(", ")
                )),
            }
        }
        for &(emulated, pass) in &offer.extensions {
            match matrices::products(emulated, &gpu.physical) {
                Ok(products) => {
                    offer.matrices.extend(products);
                    offer.with_matrices.push(emulated);
                }
                Err(why) => {
                    log::info!("{}: {pass} offers no cooperative matrices: {why}", gpu.name)
                }
            }
        }
        offer
    }

    pub(crate) fn extensions(&self) -> Vec<vk::ExtensionProperties> {
        let first = vk::ExtensionProperties::default().spec_version(1);
        self.extensions.iter().flat_map(|(it, _)| first.extension_name(it.extension())).collect()
    }

    /// Fills in the feature structs of what is on offer.
    ///
    /// # Safety
    /// `chain` is the output of a query for features.
    pub(crate) unsafe fn show_features(&self, chain: *mut c_void) {
        // SAFETY: the caller's promise.
        let (float8, bfloat16) = unsafe {
            (find_output::<Float8Features>(chain), find_output::<Bfloat16Features>(chain))
        };
        if let Some(features) = float8.filter(|_| self.has(Emulated::Float8)) {
            features.shader_float8 = vk::TRUE;
            features.shader_float8_cooperative_matrix = self.has_matrices(Emulated::Float8).into();
        }
        if let Some(features) = bfloat16.filter(|_| self.has(Emulated::Bfloat16)) {
            features.shader_b_float16_type = vk::TRUE;
            features.shader_b_float16_dot_product = vk::TRUE;
            features.shader_b_float16_cooperative_matrix =
                self.has_matrices(Emulated::Bfloat16).into();
        }
    }

    /// Rewrites `request` for the driver. One that asks for nothing on offer stays as it is.
    pub(crate) fn negotiate(
        &self,
        gpu: &Gpu,
        request: &mut DeviceRequest<'_>,
    ) -> VkResult<Lowering> {
        let mut lowering = Lowering {
            throughout: gpu.plan.possible() & Lowering::joint(),
            lacks_distances: self.distances.are_offered(),
            ..Lowering::default()
        };
        if let Err(unknown) = self.distances.take_out(request) {
            log::warn!(
                "{}: the driver is asked for the distances that it lacks: {unknown}",
                gpu.name
            );
        }
        for &(emulated, pass) in &self.extensions {
            let (asked, extension) = (emulated.take_asked(request), emulated.extension());
            lowering.offered.push(Offered { pass, extension, is_accepted: asked.types });
            if !asked.types {
                continue;
            }
            let refuse = |why: &dyn std::fmt::Display| {
                log::error!("{}: cannot turn on {}: {why}", gpu.name, extension.to_string_lossy());
                vk::Result::ERROR_FEATURE_NOT_PRESENT
            };
            if asked.matrices && !self.has_matrices(emulated) {
                return Err(refuse(&"its cooperative matrices are not offered"));
            }
            let for_matrices = if asked.matrices { matrices::NEEDS } else { &[] };
            let for_types = emulated.needs(request.has_extension(LAYOUTS));
            (needs::behind(for_types).chain(needs::behind(for_matrices)))
                .try_for_each(|need| need.request(&gpu.physical, request))
                .map_err(|why| refuse(&why))?;
            request.remove_extension(extension);
            lowering.matrices.get_or_insert_with(|| matrices::own_types(&gpu.physical));
        }
        Ok(lowering)
    }

    fn has(&self, emulated: Emulated) -> bool {
        self.extensions.iter().any(|&(offered, _)| offered == emulated)
    }

    fn has_matrices(&self, emulated: Emulated) -> bool {
        self.with_matrices.contains(&emulated)
    }
}
