//! Every way in which SPIR-V reaches a real driver. The validation layer is the witness: beneath
//! the layer it objects to a faulty shader that got through, and to any struct that was copied badly.

use ash::vk::{self, ShaderStageFlags as Stage, StructureType as Tag};
use ash::{ext, khr};
use serde::{Deserialize, Serialize};
use vkmend_gpu::{Device, Extension, Instance, Pipeline};
use vkmend_testbed::{Driver, Tools, Validation, guest, need};

use crate::support::{execute, faulty, inline, log, module_info, shader, sound, variant};

const NO_CACHE: vk::PipelineCache = vk::PipelineCache::null();

pub(crate) const SHADER_OBJECT: Extension = Extension::new(ext::shader_object::NAME)
    .features(Tag::PHYSICAL_DEVICE_SHADER_OBJECT_FEATURES_EXT);
const EXTENSIONS: [Extension; 7] = [
    Extension::new(ext::pipeline_robustness::NAME)
        .features(Tag::PHYSICAL_DEVICE_PIPELINE_ROBUSTNESS_FEATURES_EXT),
    SHADER_OBJECT,
    Extension::new(khr::pipeline_library::NAME),
    Extension::new(ext::graphics_pipeline_library::NAME)
        .features(Tag::PHYSICAL_DEVICE_GRAPHICS_PIPELINE_LIBRARY_FEATURES_EXT),
    Extension::new(khr::deferred_host_operations::NAME),
    Extension::new(khr::acceleration_structure::NAME)
        .features(Tag::PHYSICAL_DEVICE_ACCELERATION_STRUCTURE_FEATURES_KHR),
    Extension::new(khr::ray_tracing_pipeline::NAME)
        .features(Tag::PHYSICAL_DEVICE_RAY_TRACING_PIPELINE_FEATURES_KHR),
];

#[derive(Clone, Serialize, Deserialize)]
struct Shaders {
    compute: Vec<u32>,
    vertex: Vec<u32>,
    fragment: Vec<u32>,
    ray_generation: Vec<u32>,
}

impl Shaders {
    fn new(tools: &Tools, make: fn(&Tools, &str) -> Vec<u32>) -> Self {
        let [compute, vertex, fragment, ray_generation] =
            ["comp", "vert", "frag", "rgen"].map(|stage| make(tools, stage));
        Self { compute, vertex, fragment, ray_generation }
    }
}

type Route = fn(&Device, &Shaders);

/// Each makes one object, whose creation the validation layer may refuse.
const ROUTES: [(&str, Route); 6] = [
    ("module", |device, shaders| _ = device.compute_pipeline(&shaders.compute)),
    ("compute", compute),
    ("graphics", |device, shaders| graphics(device, shaders, false)),
    ("library", |device, shaders| graphics(device, shaders, true)),
    ("ray tracing", ray_tracing),
    ("shader object", |device, shaders| shader_object(device, &shaders.compute)),
];

fn compute(device: &Device, shaders: &Shaders) {
    let mut code = module_info(&shaders.compute);
    let mut ahead = vk::PipelineRobustnessCreateInfoEXT::default();
    let info = device.compute_info(inline(Stage::COMPUTE, &mut code).push_next(&mut ahead));
    _ = unsafe { device.create_compute(info, NO_CACHE) };
}

fn graphics(device: &Device, shaders: &Shaders, library: bool) {
    use vk::GraphicsPipelineLibraryFlagsEXT as Part;
    let (mut vertex, mut fragment) = (module_info(&shaders.vertex), module_info(&shaders.fragment));
    let stages = [inline(Stage::VERTEX, &mut vertex), inline(Stage::FRAGMENT, &mut fragment)];
    let mut parts = vk::GraphicsPipelineLibraryCreateInfoEXT::default()
        .flags(Part::PRE_RASTERIZATION_SHADERS | Part::FRAGMENT_SHADER);
    let mut info = device.graphics_info(&stages);
    if library {
        info = info.flags(vk::PipelineCreateFlags::LIBRARY_KHR).push_next(&mut parts);
    }
    _ = unsafe { device.create_graphics(info, NO_CACHE) };
}

fn ray_tracing(device: &Device, shaders: &Shaders) {
    let mut code = module_info(&shaders.ray_generation);
    trace(device, inline(Stage::RAYGEN_KHR, &mut code));
}

pub(crate) fn open() -> Device {
    Instance::new().unwrap().first_adapter().unwrap().open_with(&EXTENSIONS).unwrap()
}

pub(crate) fn trace<'d>(
    device: &'d Device,
    stage: vk::PipelineShaderStageCreateInfo,
) -> Option<Pipeline<'d>> {
    let stages = [stage];
    let groups = [vk::RayTracingShaderGroupCreateInfoKHR::default()
        .closest_hit_shader(vk::SHADER_UNUSED_KHR)
        .any_hit_shader(vk::SHADER_UNUSED_KHR)
        .intersection_shader(vk::SHADER_UNUSED_KHR)];
    let info = vk::RayTracingPipelineCreateInfoKHR::default()
        .stages(&stages)
        .groups(&groups)
        .layout(device.layout());
    let functions = khr::ray_tracing_pipeline::Device::new(device.raw_instance(), device.raw());
    unsafe {
        let at_once = vk::DeferredOperationKHR::null();
        let made = functions.create_ray_tracing_pipelines(at_once, NO_CACHE, &[info], None);
        Some(device.own(made.ok()?[0], ash::Device::destroy_pipeline))
    }
}

pub(crate) fn shader_object(device: &Device, code: &[u32]) {
    let layouts = [device.set_layout()];
    let info = vk::ShaderCreateInfoEXT::default()
        .stage(Stage::COMPUTE)
        .code_type(vk::ShaderCodeTypeEXT::SPIRV)
        .code(bytemuck::cast_slice(code))
        .name(c"main")
        .set_layouts(&layouts);
    let functions = ext::shader_object::Device::new(device.raw_instance(), device.raw());
    for shader in unsafe { functions.create_shaders(&[info], None) }.unwrap_or_default() {
        unsafe { functions.destroy_shader(shader, None) };
    }
}

guest! {
    fn take_every_route(shaders: Shaders) {
        let device = open();
        for (name, route) in ROUTES {
            println!("route: {name}");
            route(&device, &shaders);
        }
    }

    fn execute_inline(code: Vec<u32>) -> u32 {
        let (device, mut module) = (Device::first().unwrap(), module_info(&code));
        let info = device.compute_info(inline(Stage::COMPUTE, &mut module));
        let pipeline = unsafe { device.create_compute(info, NO_CACHE) }.unwrap();
        unsafe { device.dispatch(&pipeline, &[1, u32::MAX, 0, 0], 1) }.unwrap()[2]
    }
}

#[test]
fn every_route_is_faulty_bare_and_valid_beneath_the_layer() {
    need!(vkmend_testbed::path("validation"));
    let shaders = Shaders::new(&need!(Tools::find()), faulty);
    for driver in need!(Driver::each(&["lavapipe-25.0", "lavapipe-26.2", "radv-25.0"])) {
        let bare =
            driver.bare().validation(Validation::Below).guest(take_every_route, shaders.clone());
        let refused = bare.stdout.split("route: ").filter(|part| part.contains("OpBitCount"));
        assert_eq!(refused.count(), ROUTES.len(), "{bare}");

        let run = driver.mended().validation(Validation::Below).env("VKMEND_LOG", "info");
        let outcome = run.guest(take_every_route, shaders.clone());
        assert!(outcome.assert_success().stderr.contains("changed 8 of 8"), "{outcome}");
    }
}

#[test]
fn the_layer_works_beneath_the_validation_layer() {
    need!(vkmend_testbed::path("validation"));
    let tools = need!(Tools::find());
    let divide = |tools: &Tools, stage: &str| shader(tools, stage, "y / uint(x)");
    let (shaders, faulty) = (Shaders::new(&tools, divide), Shaders::new(&tools, faulty));
    for driver in need!(Driver::each(&["lavapipe-25.0", "lavapipe-26.2"])) {
        let run =
            driver.mended().validation(Validation::Above).passes("+idiv").env("VKMEND_LOG", "info");
        let outcome = run.guest(take_every_route, shaders.clone());
        assert!(outcome.assert_success().stderr.contains("changed 8 of 8"), "{outcome}");
        // It is above: it sees the shaders before they are mended.
        assert!(!run.guest(take_every_route, faulty.clone()).validation_errors().is_empty());
    }
}

#[test]
fn sound_shaders_pass_every_route_unchanged() {
    let shaders = Shaders::new(&need!(Tools::find()), sound);
    let run = need!(Driver::named("lavapipe-26.2")).mended().env("VKMEND_LOG", "info");
    let outcome = run.validation(Validation::Below).guest(take_every_route, shaders);
    assert!(log(outcome.assert_success())[1].contains("changed 0 of 8"), "{outcome}");
}

#[test]
fn mended_modules_and_inline_stages_compute_the_right_value() {
    let code = variant(&faulty(&need!(Tools::find()), "comp"), 100);
    let run = need!(Driver::named("lavapipe-25.0")).mended().validation(Validation::Below);
    assert_eq!(run.guest(execute, code.clone()).unwrap(), 133);
    assert_eq!(run.guest(execute_inline, code).unwrap(), 133);
}
