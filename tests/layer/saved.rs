//! Identifiers, keys and binaries, on RADV.

use std::{fs, ptr};

use ash::ext::shader_module_identifier as identifiers;
use ash::vk::{self, ShaderStageFlags as Stage, StructureType as Tag};
use vkmend_formats::ShaderId;
use vkmend_gpu::{Device, Extension, Instance};
use vkmend_host::record::{self, Detail};
use vkmend_testbed::{Driver, Run, Tools, Validation, guest, need};

use crate::newer;
use crate::routes::Shaders;
use crate::second_stop::specialized;
use crate::support::{faulty, function, inline, installed, mended, module_info, sound};

const IDENTIFIERS: Extension = Extension::new(identifiers::NAME)
    .features(Tag::PHYSICAL_DEVICE_SHADER_MODULE_IDENTIFIER_FEATURES_EXT);
const BINARIES: Extension =
    Extension::new(newer::KHR_PIPELINE_BINARY_NAME).features(Tag::from_raw(1_000_483_000));

fn open(extensions: &[Extension]) -> Device {
    Instance::new().unwrap().first_adapter().unwrap().open_with(extensions).unwrap()
}

fn wrap<T>(pipeline: &T) -> newer::PipelineCreateInfoKHR {
    newer::PipelineCreateInfoKHR {
        p_next: ptr::from_ref(pipeline).cast_mut().cast(),
        ..Default::default()
    }
}

fn key(device: &Device, info: *const newer::PipelineCreateInfoKHR) -> Vec<u8> {
    let get: newer::PFN_vkGetPipelineKeyKHR = function(device, c"vkGetPipelineKeyKHR");
    let mut key = newer::PipelineBinaryKeyKHR::default();
    unsafe { get(device.raw().handle(), info, &mut key) }.result().unwrap();
    key.key[..key.key_size as usize].into()
}

fn identifier(device: &Device, code: &[u32]) -> Vec<u8> {
    let functions = identifiers::Device::new(device.raw_instance(), device.raw());
    let functions = functions.fp();
    let (handle, module) = (device.raw().handle(), device.module(code).unwrap());
    let [mut of_info, mut of_module] = [vk::ShaderModuleIdentifierEXT::default(); 2];
    unsafe {
        (functions.get_shader_module_create_info_identifier_ext)(
            handle,
            &module_info(code),
            &mut of_info,
        );
        (functions.get_shader_module_identifier_ext)(handle, module.raw(), &mut of_module);
    }
    assert_eq!(of_info.identifier_as_slice(), of_module.identifier_as_slice());
    of_info.identifier_as_slice().into()
}

guest! {
    /// The compute shader's identifier, and the keys of a compute and a graphics pipeline.
    fn names_of([compute, vertex, fragment]: [Vec<u32>; 3]) -> [Vec<u8>; 3] {
        let device = open(&[IDENTIFIERS, BINARIES]);
        let [mut cs, mut vs, mut fs] = [&compute, &vertex, &fragment].map(|code| module_info(code));
        let stages = [inline(Stage::VERTEX, &mut vs), inline(Stage::FRAGMENT, &mut fs)];
        [
            identifier(&device, &compute),
            key(&device, &wrap(&device.compute_info(inline(Stage::COMPUTE, &mut cs)))),
            key(&device, &wrap(&device.graphics_info(&stages))),
        ]
    }

    /// The key of a compute pipeline that has the code in a module.
    fn key_by_module(code: Vec<u32>) -> Vec<u8> {
        let device = open(&[BINARIES]);
        let module = device.module(&code).unwrap();
        key(&device, &wrap(&device.compute_info(module.stage(Stage::COMPUTE))))
    }

    /// Whether Mesa's disk cache has a pipeline for the code's identifier. Afterwards it has the code's.
    fn find_on_disk(code: Vec<u32>) -> bool {
        let device = open(&[IDENTIFIERS]);
        let bytes = identifier(&device, &code);
        let mut given = vk::PipelineShaderStageModuleIdentifierCreateInfoEXT::default().identifier(&bytes);
        let stage = vk::PipelineShaderStageCreateInfo::default().stage(Stage::COMPUTE).name(c"main").push_next(&mut given);
        let info = device.compute_info(stage).flags(vk::PipelineCreateFlags::FAIL_ON_PIPELINE_COMPILE_REQUIRED);
        let is_found = unsafe { device.create_compute(info, vk::PipelineCache::null()) }.is_ok();
        device.compute_pipeline(&code).unwrap();
        is_found
    }

    /// Whether the driver's own cache has binaries for a pipeline that it has just compiled.
    fn find_binaries(code: Vec<u32>) -> bool {
        let (device, mut module) = (open(&[BINARIES]), module_info(&code));
        let pipeline = device.compute_info(inline(Stage::COMPUTE, &mut module));
        let _cached_while_alive = unsafe { device.create_compute(pipeline, vk::PipelineCache::null()) }.unwrap();
        let create: newer::PFN_vkCreatePipelineBinariesKHR = function(&device, c"vkCreatePipelineBinariesKHR");
        let pipeline = wrap(&pipeline);
        let info = newer::PipelineBinaryCreateInfoKHR { p_pipeline_create_info: &pipeline, ..Default::default() };
        let mut out = newer::PipelineBinaryHandlesInfoKHR::default();
        let result = unsafe { create(device.raw().handle(), &info, ptr::null(), &mut out) };
        result == vk::Result::SUCCESS && out.pipeline_binary_count > 0
    }

    /// The identifier UUID, the shader binary UUID and the global pipeline key.
    fn validity() -> [Vec<u8>; 3] {
        let device = open(&[BINARIES]);
        let mut identifiers = vk::PhysicalDeviceShaderModuleIdentifierPropertiesEXT::default();
        let mut objects = vk::PhysicalDeviceShaderObjectPropertiesEXT::default();
        let mut all = vk::PhysicalDeviceProperties2::default().push_next(&mut identifiers).push_next(&mut objects);
        unsafe { device.raw_instance().get_physical_device_properties2(device.adapter().raw(), &mut all) };
        [
            identifiers.shader_module_identifier_algorithm_uuid.into(),
            objects.shader_binary_uuid.into(),
            key(&device, ptr::null()),
        ]
    }

    /// Warms a cache, then asks for a batch: by identifier, then by module. Returns which were made.
    fn create_by_identifier(code: Vec<u32>) -> [bool; 2] {
        let device = open(&[IDENTIFIERS]);
        let (raw, module) = (device.raw(), device.module(&code).unwrap());
        let by_module = device.compute_info(module.stage(Stage::COMPUTE));
        let bytes = identifier(&device, &code);
        let mut given = vk::PipelineShaderStageModuleIdentifierCreateInfoEXT::default().identifier(&bytes);
        let stage = by_module.stage.module(vk::ShaderModule::null()).push_next(&mut given);
        let by_identifier = device.compute_info(stage).flags(vk::PipelineCreateFlags::FAIL_ON_PIPELINE_COMPILE_REQUIRED);
        unsafe {
            let cache = raw.create_pipeline_cache(&Default::default(), None).unwrap();
            let cache = device.own(cache, ash::Device::destroy_pipeline_cache);
            device.create_compute(by_module, cache.raw()).unwrap();
            let batch = raw.create_compute_pipelines(cache.raw(), &[by_identifier, by_module], None);
            let pipelines = batch.unwrap_or_else(|(pipelines, result)| {
                assert_eq!(result, vk::Result::PIPELINE_COMPILE_REQUIRED);
                pipelines
            });
            [0, 1].map(|index| device.own(pipelines[index], ash::Device::destroy_pipeline).raw() != vk::Pipeline::null())
        }
    }
}

fn with_cache(run: Run) -> Run {
    run.env_remove("MESA_SHADER_CACHE_DISABLE")
}

#[test]
fn identifiers_and_keys_are_those_of_the_mended_code() {
    let (tools, driver) = (need!(Tools::find()), need!(Driver::named("radv-25.0")));
    let shaders = ["comp", "vert", "frag"].map(|stage| faulty(&tools, stage));
    let original = driver.bare().guest(names_of, shaders.clone()).unwrap();
    let expected =
        driver.bare().guest(names_of, shaders.each_ref().map(|code| mended(code))).unwrap();
    assert!(original.iter().zip(&expected).all(|(before, after)| before != after));
    assert_eq!(driver.mended().guest(names_of, shaders).unwrap(), expected);
}

fn with_a_constant(tools: &Tools) -> Vec<u32> {
    Shaders::new(tools, "layout(binding = 0) buffer B { uint y; };", "y = K").compute
}

#[test]
fn a_key_is_that_of_the_code_which_the_pipeline_gets() {
    let (code, driver) =
        (with_a_constant(&need!(Tools::find())), need!(Driver::named("radv-25.0")));
    let [original, expected] = [code.clone(), specialized(&code, 1)]
        .map(|it| driver.bare().guest(key_by_module, it).unwrap());
    assert_ne!(original, expected);
    assert_eq!(driver.mended().passes("specialize").guest(key_by_module, code).unwrap(), expected);
}

#[test]
fn an_identifier_does_not_find_what_a_run_without_the_pass_or_setting_compiled() {
    let code = with_a_constant(&need!(Tools::find()));
    let run = installed(with_cache(need!(Driver::named("radv-25.0")).bare()));
    let found = ["none", "none", "specialize", "no-optimization"]
        .map(|passes| run.clone().passes(passes).guest(find_on_disk, code.clone()).unwrap());
    assert_eq!(found, [false, true, false, false]);
}

#[test]
fn binaries_are_looked_up_by_the_mended_code() {
    let run = with_cache(need!(Driver::named("radv-25.0")).mended());
    assert!(run.guest(find_binaries, faulty(&need!(Tools::find()), "comp")).unwrap());
}

#[test]
fn whatever_can_change_a_shader_changes_both_uuids_and_the_global_key() {
    let (code, driver) = (sound(&need!(Tools::find()), "comp"), need!(Driver::named("radv-25.0")));
    let ask = |run: &Run| run.guest(validity, ()).unwrap();
    let run = installed(driver.bare());
    let (bare, usual) = (ask(&driver.bare()), ask(&run));
    assert_eq!(ask(&run), usual);
    assert_eq!(ask(&run.clone().passes("none")), bare);

    let id = ShaderId::of(&code);
    let rule = format!("version = 1\n[[rule]]\nshader = \"{id}\"\nenable = \"idiv\"\n");
    let replacement = run.write(format!("new/{id}.spv"), bytemuck::cast_slice(&code));
    let replacing = run.clone().env("VKMEND_REPLACE", "new");
    let mut all = vec![bare, usual, ask(&run.clone().passes("+idiv")), ask(&replacing)];
    all.extend(["+cap-loops=5", "+cap-loops=6"].map(|passes| ask(&run.clone().passes(passes))));
    all.push(ask(&run.clone().env("VKMEND_RULES", run.write("rules.toml", rule))));
    fs::write(replacement, "edited").unwrap();
    all.push(ask(&replacing));
    for (index, one) in all.iter().enumerate() {
        for other in &all[..index] {
            assert!(one.iter().zip(other).all(|(a, b)| a != b), "{index}: {all:?}");
        }
    }

    let dumping = run.env("VKMEND_DUMP", "dump");
    let (first, second) = (ask(&dumping), ask(&dumping));
    assert!(first[0] == second[0] && first[1] != second[1] && first[2] != second[2]);
}

#[test]
fn an_identifier_hits_the_cache_but_not_while_dumping_or_bisecting() {
    let code = faulty(&need!(Tools::find()), "comp");
    for driver in need!(Driver::each(&["radv-22.3", "radv-25.0"])) {
        let run = installed(with_cache(driver.bare())).validation(Validation::Below);
        let made = |run: Run| run.guest(create_by_identifier, code.clone()).unwrap();
        assert_eq!(made(run.clone().env("VKMEND_DUMP", "dump")), [false, true]);
        for (detail, hit) in [(Detail::Compiling, true), (Detail::EveryShader, false)] {
            record::prepare(&run.home().join("record"), detail).unwrap();
            assert_eq!(made(run.clone().env("VKMEND_RECORD", "record")), [hit, true]);
        }
    }
}
