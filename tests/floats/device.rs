//! What an application is offered, and what the driver is then asked for.

use std::ffi::{CStr, CString};
use std::{fs, ptr};

use ash::{khr, vk};
use serde::{Deserialize, Serialize};
use vkmend_gpu::{Device, Instance};
use vkmend_imitation::{Fault, imitate};
use vkmend_testbed::{Driver, Run, Tools, guest, need};

use self::newer::{
    EXT_SHADER_FLOAT8_NAME as FLOAT8, KHR_SHADER_BFLOAT16_NAME as BFLOAT16,
    PhysicalDeviceShaderBfloat16FeaturesKHR as Bfloat16Features,
    PhysicalDeviceShaderFloat8FeaturesEXT as Float8Features,
};
use crate::rewrite::module;
use crate::{PRELUDE, compute, emulating, run_each};

#[path = "../../layer/src/vulkan/newer.rs"]
mod newer;

const UNKNOWN: i32 = vk::Result::ERROR_UNKNOWN.as_raw();

guest! {
    /// Whether each extension is listed, and the five features.
    fn offer() -> ([bool; 2], [u32; 5]) {
        let adapter = Instance::new().unwrap().first_adapter().unwrap();
        let mut bfloat16 = Bfloat16Features::default();
        let mut float8 = Float8Features { p_next: (&raw mut bfloat16).cast(), ..Default::default() };
        let mut head = vk::PhysicalDeviceFeatures2 { p_next: (&raw mut float8).cast(), ..Default::default() };
        // SAFETY: the chain is of live locals.
        unsafe { adapter.instance().raw().get_physical_device_features2(adapter.raw(), &mut head) };
        let features = [
            float8.shader_float8,
            float8.shader_float8_cooperative_matrix,
            bfloat16.shader_b_float16_type,
            bfloat16.shader_b_float16_dot_product,
            bfloat16.shader_b_float16_cooperative_matrix,
        ];
        ([FLOAT8, BFLOAT16].map(|name| adapter.has_extension(name)), features)
    }

    fn enumerate_with_too_little_room() {
        let adapter = Instance::new().unwrap().first_adapter().unwrap();
        let enumerate = adapter.instance().raw().fp_v1_0().enumerate_device_extension_properties;
        let mut total = 0;
        // SAFETY: each count is within its array.
        unsafe {
            enumerate(adapter.raw(), ptr::null(), &mut total, ptr::null_mut()).result().unwrap();
            for room in [1, total - 2, total - 1, total, total + 1] {
                let (mut count, mut out) = (room, vec![vk::ExtensionProperties::default(); total as usize + 1]);
                let result = enumerate(adapter.raw(), ptr::null(), &mut count, out.as_mut_ptr());
                assert_eq!(result, if room < total { vk::Result::INCOMPLETE } else { vk::Result::SUCCESS });
                assert_eq!(count, room.min(total));
                assert_eq!(out.iter().filter(|it| it.spec_version != 0).count(), count as usize);
            }
            let layer = CString::new(vkmend_testbed::LAYER).unwrap();
            enumerate(adapter.raw(), layer.as_ptr(), &mut total, ptr::null_mut()).result().unwrap();
            assert_eq!(total, 0);
        }
    }
}

#[test]
fn only_what_a_pass_asks_for_and_the_driver_can_do_is_offered() {
    for driver in need!(Driver::lavapipes()) {
        let matrices = u32::from(driver.name == "lavapipe-26.2");
        assert_eq!(driver.mended().guest(offer, ()).unwrap(), ([false; 2], [0; 5]));
        assert_eq!(
            emulating(&driver).guest(offer, ()).unwrap(),
            ([true; 2], [1, matrices, 1, 1, matrices])
        );
        let one = driver.mended().passes("bfloat16").guest(offer, ()).unwrap();
        assert_eq!(one, ([false, true], [0, 0, 1, 1, matrices]));
        emulating(&driver).guest(enumerate_with_too_little_room, ()).unwrap();
    }
}

#[test]
fn a_device_without_the_integers_is_not_offered_the_floats_and_the_log_says_why() {
    let run = imitate(need!(Driver::named("lavapipe-25.0")).mended(), &[Fault::NoInt16]);
    let outcome = run.passes("float8,bfloat16").guest(offer, ());
    let why = "VK_KHR_shader_bfloat16 is not offered: the device lacks shaderInt16";
    assert!(outcome.stderr.contains(why), "{outcome}");
    assert_eq!(outcome.unwrap(), ([true, false], [1, 0, 0, 0, 0]));
}

/// How an application asks for its device.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Style {
    NeverAsks,
    /// Vulkan 1.0, with `pEnabledFeatures`.
    Oldest,
    NamesAlone,
    VersionStructs,
    ExtensionStructs,
    WorkgroupBlocks,
    Bfloat16Matrices,
}

guest! {
    /// The result of making the device, or else that of making each module.
    fn create((style, modules): (Style, Vec<Vec<u32>>)) -> Result<Vec<i32>, i32> {
        let oldest = style == Style::Oldest;
        let version = if oldest { vk::API_VERSION_1_0 } else { vk::API_VERSION_1_2 };
        let application = vk::ApplicationInfo::default().api_version(version);
        let properties2 = [khr::get_physical_device_properties2::NAME.as_ptr()];
        let instance_info =
            vk::InstanceCreateInfo::default().application_info(&application).enabled_extension_names(&properties2);

        let mut bfloat16 = Bfloat16Features {
            shader_b_float16_type: vk::TRUE,
            shader_b_float16_cooperative_matrix: (style == Style::Bfloat16Matrices).into(),
            ..Default::default()
        };
        let mut float8 =
            Float8Features { p_next: (&raw mut bfloat16).cast(), shader_float8: vk::TRUE, ..Default::default() };
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let mut info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
        let mut names: Vec<&CStr> = vec![FLOAT8, BFLOAT16];
        if !matches!(style, Style::NeverAsks | Style::NamesAlone) {
            info.p_next = (&raw mut float8).cast();
        }
        let core = vk::PhysicalDeviceFeatures::default();
        let mut core2 = vk::PhysicalDeviceFeatures2::default();
        let mut core11 = vk::PhysicalDeviceVulkan11Features::default();
        let mut core12 = vk::PhysicalDeviceVulkan12Features::default();
        let mut narrow = vk::PhysicalDeviceShaderFloat16Int8Features::default();
        let mut storage8 = vk::PhysicalDevice8BitStorageFeatures::default();
        let mut storage16 = vk::PhysicalDevice16BitStorageFeatures::default();
        let mut blocks =
            vk::PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR::default().workgroup_memory_explicit_layout(true);
        match style {
            Style::NeverAsks => names.clear(),
            Style::Oldest => info = info.enabled_features(&core),
            Style::VersionStructs => info = info.push_next(&mut core2).push_next(&mut core11).push_next(&mut core12),
            Style::ExtensionStructs => {
                info = info.push_next(&mut narrow).push_next(&mut storage8).push_next(&mut storage16);
            }
            Style::WorkgroupBlocks => {
                names.push(khr::workgroup_memory_explicit_layout::NAME);
                info = info.push_next(&mut blocks);
            }
            Style::NamesAlone | Style::Bfloat16Matrices => {}
        }
        let names: Vec<_> = names.into_iter().map(CStr::as_ptr).collect();

        // SAFETY: every info points to live locals, and each object is destroyed before its parent.
        let results = unsafe {
            let entry = ash::Entry::load().unwrap();
            let instance = entry.create_instance(&instance_info, None).unwrap();
            let physical = instance.enumerate_physical_devices().unwrap()[0];
            let results = instance.create_device(physical, &info.enabled_extension_names(&names), None).map(|device| {
                let results = modules.iter().map(|code| {
                    let made = device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(code), None);
                    made.map_or_else(vk::Result::as_raw, |module| {
                        device.destroy_shader_module(module, None);
                        0
                    })
                });
                let results = results.collect();
                device.destroy_device(None);
                results
            });
            instance.destroy_instance(None);
            results
        };
        assert_eq!([core2.features.shader_int16, core12.shader_int8, narrow.shader_int8], [0; 3]);
        results.map_err(vk::Result::as_raw)
    }
}

/// SPIR-V 1.0 with both families in a storage buffer, a uniform buffer and push constants.
fn in_every_buffer(tools: &Tools) -> Vec<u32> {
    let source = "layout(binding = 0) buffer B { floate4m3_t a; bfloat16_t b; };
        layout(binding = 1) uniform U { floate5m2_t c; bfloat16_t d; };
        layout(push_constant) uniform P { floate5m2_t e; bfloat16_t f; };
        void main() { a = floate4m3_t(float(c) + float(d)); b = bfloat16_t(float(e) + float(f)); }";
    tools.glslang(&["-S", "comp"], &format!("{PRELUDE}{source}"))
}

#[test]
fn the_features_are_turned_on_whichever_structs_the_application_used() {
    use Style::*;
    let tools = need!(Tools::pinned());
    let in_buffers = in_every_buffer(&tools);
    let in_buffers_of_1_3 = compute(
        &tools,
        "layout(binding = 0) buffer B { floate4m3_t a; bfloat16_t b; };
        void main() { a = floate4m3_t(b); }",
    );
    for driver in need!(Driver::lavapipes()) {
        for style in [Oldest, NamesAlone, VersionStructs, ExtensionStructs] {
            let modules = [in_buffers.clone(), in_buffers_of_1_3.clone()];
            let modules = modules[..if style == Oldest { 1 } else { 2 }].to_vec();
            let expected = vec![0; modules.len()];
            assert_eq!(emulating(&driver).guest(create, (style, modules)).unwrap(), Ok(expected));
        }
    }

    let source = "#extension GL_EXT_shared_memory_block : require
        shared S { floate4m3_t a; bfloat16_t b; };
        void main() { a = floate4m3_t(b); }";
    let code =
        tools.glslang(&["-S", "comp", "--target-env", "vulkan1.2"], &format!("{PRELUDE}{source}"));
    let run = emulating(&need!(Driver::named("lavapipe-26.2")));
    assert_eq!(run.guest(create, (WorkgroupBlocks, vec![code])).unwrap(), Ok(vec![0]));
}

#[test]
fn an_application_that_never_asks_gets_an_unchanged_device() {
    let tools = need!(Tools::pinned());
    let run = emulating(&need!(Driver::named("lavapipe-25.0")));
    run.guest(create, (Style::NeverAsks, vec![])).unwrap().unwrap();

    // The validation layer beneath ours knows what is on.
    let integers = compute(
        &tools,
        "layout(binding = 0) buffer B { uint8_t a; uint16_t b; }; void main() { a++; b++; }",
    );
    let outcome = run.guest(create, (Style::NeverAsks, vec![integers]));
    for feature in
        ["shaderInt8", "shaderInt16", "storageBuffer8BitAccess", "storageBuffer16BitAccess"]
    {
        assert!(outcome.to_string().contains(feature), "{outcome}");
    }

    let outcome = run.guest(create, (Style::NeverAsks, vec![in_every_buffer(&tools)]));
    assert!(outcome.stderr.contains("which the application did not turn on"), "{outcome}");
    assert_eq!(outcome.unwrap(), Ok(vec![UNKNOWN]));
}

#[test]
fn a_feature_that_is_not_offered_is_not_present() {
    let run = emulating(&need!(Driver::named("lavapipe-25.0")));
    let refused = Err(vk::Result::ERROR_FEATURE_NOT_PRESENT.as_raw());
    assert_eq!(run.guest(create, (Style::Bfloat16Matrices, vec![])).unwrap(), refused);
}

guest! {
    fn compile_inline(code: Vec<u32>) -> i32 {
        let device = Device::first().unwrap();
        let mut module = vk::ShaderModuleCreateInfo::default().code(&code);
        let stage = vk::PipelineShaderStageCreateInfo::default().stage(vk::ShaderStageFlags::COMPUTE).name(c"main");
        let infos = [device.compute_info(stage.push_next(&mut module))];
        // SAFETY: the info points to live locals.
        let (pipelines, error) = unsafe { device.raw().create_compute_pipelines(Default::default(), &infos, None) }.unwrap_err();
        assert_eq!(pipelines, [vk::Pipeline::null()]);
        error.as_raw()
    }
}

#[test]
fn what_cannot_be_lowered_never_reaches_the_driver() {
    let tools = need!(Tools::pinned());
    let run = emulating(&need!(Driver::named("lavapipe-26.2")));
    let sum = tools.compute(&module("", "%r = OpFAdd %50 %51 %51"));
    let mut cut = in_every_buffer(&tools);
    cut.pop();
    let undeclared = module("", "%r = OpFAdd %50 %51 %51").replace("OpCapability Float8EXT", "");

    let modules = vec![sum.clone(), cut, tools.compute(&undeclared)];
    let outcome = run.guest(create, (Style::NamesAlone, modules));
    for cause in ["FAdd on e4m3", "cut short"] {
        assert!(
            outcome.stderr.lines().any(|it| it.contains("is refused") && it.contains(cause)),
            "{outcome}"
        );
    }
    assert_eq!(outcome.unwrap(), Ok(vec![UNKNOWN; 3]));
    assert_eq!(run.guest(compile_inline, sum).unwrap(), UNKNOWN);
}

fn decoder(tools: &Tools) -> Vec<(Vec<u32>, Vec<u32>)> {
    let source =
        "layout(binding = 0) buffer B { floate4m3_t x; float y; }; void main() { y = float(x); }";
    vec![(compute(tools, source), vec![0x7e, 0])]
}

/// Puts a second copy of the layer beneath the first, to which it is a driver that has the extensions.
fn above_a_copy(run: Run) -> Run {
    let installer = Run::new();
    installer.vkmend(["install"]).assert_success();
    let library = run.home().join("libcopy.so");
    fs::copy(installer.home().join(".local/lib/vkmend/libvkmend_layer.so"), &library).unwrap();
    let manifest = serde_json::json!({
        "file_format_version": "1.1.2",
        "layer": {
            "name": "VK_LAYER_TEST_copy", "type": "GLOBAL", "library_path": library,
            "api_version": "1.4.0", "implementation_version": "1", "description": "a copy",
        },
    });
    let folder = run.write("layers/copy.json", manifest.to_string());
    run.layer_beneath("VK_LAYER_TEST_copy", folder.parent().unwrap())
}

#[test]
fn the_layer_steps_aside_where_the_driver_has_the_extension() {
    let tools = need!(Tools::pinned());
    let run =
        need!(Driver::named("lavapipe-25.0")).mended().passes("float8").env("VKMEND_LOG", "info");
    let outcome = above_a_copy(run).guest(run_each, decoder(&tools));
    assert!(
        outcome.stderr.contains("the driver has VK_EXT_shader_float8, so float8 stays off"),
        "{outcome}"
    );
    // The lower copy was asked for the extension, or it would refuse. It alone rewrites.
    let totals: Vec<_> =
        outcome.stderr.lines().filter(|it| it.contains("shaders in total")).collect();
    assert!(totals[0].contains("changed 0 of") && totals[1].contains("changed 1 of"), "{outcome}");
    assert_eq!(outcome.unwrap(), [[0x7e, 448f32.to_bits()]]);
}

#[test]
fn a_rule_for_single_shaders_cannot_turn_the_lowering_off() {
    let tools = need!(Tools::pinned());
    let run = emulating(&need!(Driver::named("lavapipe-25.0")));
    let rules = run
        .write("rules.toml", "version = 1\n[[rule]]\nstage = \"compute\"\ndisable = \"float8\"\n");
    let outcome = run.env("VKMEND_RULES", rules).guest(run_each, decoder(&tools));
    assert_eq!(outcome.stderr, "");
    assert_eq!(outcome.unwrap(), [[0x7e, 448f32.to_bits()]]);
}
