//! The settings that change no SPIR-V.

use std::ptr;

use ash::vk::{self, PipelineCreateFlags as Flags, ShaderStageFlags as Stage};
use ash::{ext, khr};
use vkmend_formats::ShaderId;
use vkmend_gpu::{Device, Extension, Instance};
use vkmend_testbed::{Driver, Tools, Validation, guest, need};

use crate::routes::{self, Made, Route, Shaders};
use crate::support::{inline, log, module_info, only_warning};

const NO_CACHE: vk::PipelineCache = vk::PipelineCache::null();
const STATISTICS: Extension = Extension::new(khr::pipeline_executable_properties::NAME)
    .features(vk::StructureType::PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR);

/// Its workgroup's width is specialization constant 0, and it has work that an optimiser drops.
fn compute(tools: &Tools) -> Vec<u32> {
    let source = "#version 460
        layout(local_size_x_id = 0) in;
        layout(binding = 0) buffer B { uint x, y; };
        void main() { uint a = x; for (int i = 0; i < 4; i++) a = a * 1 + i; y = a; }";
    tools.glsl("comp", source)
}

guest! {
    /// RADV's subgroup size and count of instructions, for a module. The program turns on no
    /// feature for subgroups unless it requires a size itself.
    fn compile((code, width, own_size): (Vec<u32>, u32, Option<u32>)) -> (u32, f64) {
        let adapter = Instance::new().unwrap().first_adapter().unwrap();
        let device = if own_size.is_some() { adapter.open() } else { adapter.open_only(&[STATISTICS]) }.unwrap();
        let (entries, data) = ([vk::SpecializationMapEntry { constant_id: 0, offset: 0, size: 4 }], width.to_ne_bytes());
        let constants = vk::SpecializationInfo::default().map_entries(&entries).data(&data);
        let module = device.module(&code).unwrap();
        let mut stage = module.stage(Stage::COMPUTE).specialization_info(&constants);
        let mut required = own_size.map(|size| vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default().required_subgroup_size(size));
        if let Some(required) = &mut required {
            stage = stage.push_next(required);
        }
        let info = device.compute_info(stage).flags(Flags::CAPTURE_STATISTICS_KHR);
        let pipeline = unsafe { device.create_compute(info, NO_CACHE) }.unwrap();
        let functions = khr::pipeline_executable_properties::Device::new(device.raw_instance(), device.raw());
        let about = vk::PipelineInfoKHR::default().pipeline(pipeline.raw());
        let size = unsafe { functions.get_pipeline_executable_properties(&about) }.unwrap()[0].subgroup_size;
        (size, unsafe { device.executables(&pipeline) }.unwrap()[0].statistics["Instructions"])
    }

    /// The instructions of a fragment shader that was in a library, and is optimised when linked.
    fn link_and_optimise(shaders: Shaders) -> f64 {
        use vk::GraphicsPipelineLibraryFlagsEXT as Part;
        let device = routes::open();
        let (mut vertex, mut fragment) = (module_info(&shaders.vertex), module_info(&shaders.fragment));
        let stages = [inline(Stage::VERTEX, &mut vertex), inline(Stage::FRAGMENT, &mut fragment)];
        let mut parts = vk::GraphicsPipelineLibraryCreateInfoEXT::default().flags(Part::PRE_RASTERIZATION_SHADERS | Part::FRAGMENT_SHADER);
        let flags = Flags::LIBRARY_KHR | Flags::RETAIN_LINK_TIME_OPTIMIZATION_INFO_EXT | Flags::CAPTURE_STATISTICS_KHR;
        let library = unsafe { device.create_graphics(device.graphics_info(&stages).flags(flags).push_next(&mut parts), NO_CACHE) }.unwrap();
        let libraries = [library.raw()];
        let mut linked = vk::PipelineLibraryCreateInfoKHR::default().libraries(&libraries);
        let flags = Flags::LINK_TIME_OPTIMIZATION_EXT | Flags::CAPTURE_STATISTICS_KHR;
        let mut rest = vk::GraphicsPipelineLibraryCreateInfoEXT::default().flags(Part::VERTEX_INPUT_INTERFACE | Part::FRAGMENT_OUTPUT_INTERFACE);
        let info = device.graphics_info(&[]).flags(flags).push_next(&mut linked).push_next(&mut rest);
        let pipeline = unsafe { device.create_graphics(info, NO_CACHE) }.unwrap();
        unsafe { device.executables(&pipeline) }.unwrap().last().unwrap().statistics["Instructions"]
    }

    fn make_by_every_route(shaders: Shaders) {
        let device = routes::open();
        Route::ALL.into_iter().for_each(|route| drop(Made::new(&device, route, &shaders, 1)));
    }

    /// The extensions; three features; and whether a device with shader objects can be made.
    fn survey() -> (Vec<String>, [u32; 3], bool) {
        let device = Device::first().unwrap();
        let (instance, physical) = (device.raw_instance(), device.adapter().raw());
        let mut listed = unsafe { instance.enumerate_device_extension_properties(physical) }.unwrap();
        let names = Vec::from_iter(listed.iter().map(|it| it.extension_name_as_c_str().unwrap().to_string_lossy().into()));
        let mut room = listed.len() as u32 - 1;
        let short = unsafe { (instance.fp_v1_0().enumerate_device_extension_properties)(physical, ptr::null(), &mut room, listed.as_mut_ptr()) };
        assert_eq!((short, room as usize + 1), (vk::Result::INCOMPLETE, listed.len()));

        let (mut objects, mut core) = (vk::PhysicalDeviceShaderObjectFeaturesEXT::default(), vk::PhysicalDeviceVulkan13Features::default());
        let mut all = vk::PhysicalDeviceFeatures2::default().push_next(&mut objects).push_next(&mut core);
        unsafe { instance.get_physical_device_features2(physical, &mut all) };
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let wanted = [ext::shader_object::NAME.as_ptr()];
        let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_extension_names(&wanted);
        let opens = unsafe { instance.create_device(physical, &info, None).map(|it| it.destroy_device(None)) }.is_ok();
        (names, [objects.shader_object, core.inline_uniform_block, core.maintenance4], opens)
    }
}

#[test]
fn radv_compiles_for_the_subgroup_size_unless_the_program_chose_one() {
    let code = compute(&need!(Tools::find()));
    for driver in need!(Driver::each(&["radv-22.3", "radv-25.0"])) {
        let size = |passes, width, own| {
            let run = driver.mended().passes(passes).validation(Validation::Below);
            run.guest(compile, (code.clone(), width, own)).unwrap().0
        };
        assert_eq!(size("none", 128, None), 64, "{driver}");
        assert_eq!(size("subgroup-size=32", 128, None), 32, "{driver}");
        assert_eq!(size("subgroup-size=32", 128, Some(64)), 64, "{driver}");
        // Too narrow for full subgroups.
        assert_eq!(size("subgroup-size=64", 20, None), 64, "{driver}");
    }
}

#[test]
fn a_size_that_the_device_lacks_costs_one_warning() {
    let code = compute(&need!(Tools::find()));
    let run = need!(Driver::named("radv-25.0")).mended().passes("subgroup-size=8");
    let outcome = run.validation(Validation::Below).guest(compile, (code, 64, None));
    let expected = "subgroup-size=8 is skipped: the device's sizes are 32 to 64";
    assert!(only_warning(&outcome).ends_with(expected), "{outcome}");
}

#[test]
fn a_rule_gives_a_size_and_no_optimization_to_one_shader_by_every_route() {
    let buffer = "layout(binding = 0) buffer B { uint y; };";
    let shaders = Shaders::new(&need!(Tools::find()), buffer, "y = K");
    let [compute, fragment] = [&shaders.compute, &shaders.fragment].map(|it| ShaderId::of(it));
    let run = need!(Driver::named("radv-25.0")).mended().validation(Validation::Below);
    let rules = format!(
        "version = 1\n[[rule]]\nshader = ['{compute}', '{fragment}']
        enable = ['subgroup-size=32', 'no-optimization']"
    );
    let run = run.clone().env("VKMEND_RULES", run.write("rules.toml", rules));
    let outcome = run.env("VKMEND_LOG", "info").guest(make_by_every_route, shaders);
    let log = log(outcome.assert_success());
    let count = |end| log.iter().filter(|line| line.ends_with(end)).count();
    // RADV takes a size only for stages with workgroups.
    assert_eq!(count(": subgroup-size=32, no-optimization"), 2, "{outcome}");
    assert_eq!([count(": subgroup-size=32"), count(": no-optimization")], [1, 4], "{outcome}");
    assert_eq!(count("the device cannot be told a size for fragment shaders"), 1, "{outcome}");
    assert_eq!(count("shader objects have no such flag"), 1, "{outcome}");
}

#[test]
fn no_optimization_makes_radvs_code_longer_also_through_a_library() {
    let (tools, driver) = (need!(Tools::find()), need!(Driver::named("radv-25.0")));
    let work = "uint a = x; for (int i = 0; i < 4; i++) a = a * K + i; y = a";
    let shaders = Shaders::new(&tools, "layout(binding = 0) buffer B { uint x, y; };", work);
    let [usual, plain] = ["none", "no-optimization"].map(|passes| {
        let run = driver.mended().passes(passes).validation(Validation::Below);
        let (_, alone) = run.guest(compile, (compute(&tools), 64, None)).unwrap();
        [alone, run.guest(link_and_optimise, shaders.clone()).unwrap()]
    });
    println!("instructions: {usual:?}, and {plain:?} with no-optimization");
    assert!(plain[0] > usual[0] && plain[1] > usual[1], "{usual:?} {plain:?}");
}

#[test]
fn a_hidden_extension_is_neither_listed_nor_reported_nor_turned_on() {
    let hidden = ["VK_EXT_shader_object", "VK_EXT_inline_uniform_block", "VK_EXT_shader_float8"];
    for driver in need!(Driver::each(&["lavapipe-25.0", "lavapipe-26.2"])) {
        let (mut names, features, opens) =
            driver.mended().passes("float8").guest(survey, ()).unwrap();
        assert!(hidden.iter().all(|it| names.contains(&it.to_string())), "{names:?}");
        assert_eq!((features, opens), ([1; 3], true));

        names.retain(|name| !hidden.contains(&name.as_str()));
        let passes = hidden.map(|name| format!("hide-extension={name}")).join(",") + ",float8";
        let hiding = driver.mended().passes(&passes).guest(survey, ()).unwrap();
        assert_eq!(hiding, (names, [0, 0, 1], false), "{driver}");
    }
}

#[test]
fn a_misspelt_extension_gets_the_nearest_name_and_one_that_the_device_lacks_no_warning() {
    let passes = "hide-extension=VK_EXT_shader_objcet,hide-extension=VK_NV_optical_flow";
    let outcome = need!(Driver::named("lavapipe-25.0")).mended().passes(passes).guest(survey, ());
    let warning = only_warning(&outcome);
    assert!(warning.starts_with("VK_EXT_shader_objcet is not hidden"), "{warning}");
    assert!(warning.ends_with("the nearest is VK_EXT_shader_object"), "{warning}");
}
