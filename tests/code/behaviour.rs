//! The application's own flags, results, feedback and cache, and what the store does not cover.

use ash::vk::{self, PipelineCreateFlags as Flags, PipelineCreationFeedbackFlags as Feedback};
use vkmend_gpu::{Device, Extension, Instance};
use vkmend_testbed::{Driver, Validation, guest, need};

use crate::shaders::Shaders;
use crate::store::{Store, radvs};
use crate::ways::{Objects, Way};

const IMPATIENT: Flags = Flags::FAIL_ON_PIPELINE_COMPILE_REQUIRED;

/// One call's result, which pipelines exist, their feedback's flags, and then the data of the application's cache.
type Answer = (i32, Vec<bool>, Vec<u32>, Vec<u8>);

guest! {
    /// Creates the modules' pipelines in one call, each with its flags, through a cache with this data.
    fn batch((wanted, cache_data): (Vec<(Vec<u32>, u32)>, Vec<u8>)) -> Answer {
        let device = Device::first().unwrap();
        let modules: Vec<_> = wanted.iter().map(|(code, _)| device.module(code).unwrap()).collect();
        let unwritten = vk::PipelineCreationFeedback::default().flags(Feedback::from_raw(!0));
        let mut feedback = vec![unwritten; wanted.len()];
        let mut chained: Vec<_> = (feedback.iter_mut())
            .map(|it| vk::PipelineCreationFeedbackCreateInfo::default().pipeline_creation_feedback(it))
            .collect();
        let infos: Vec<_> = (modules.iter().zip(&wanted).zip(&mut chained))
            .map(|((module, (_, flags)), chained)| {
                let info = device.compute_info(module.stage(vk::ShaderStageFlags::COMPUTE));
                let flags = Flags::from_raw(*flags);
                let base = if flags.contains(Flags::DERIVATIVE) { 0 } else { -1 };
                info.flags(flags).base_pipeline_index(base).push_next(chained)
            })
            .collect();
        // SAFETY: the infos point to live locals, and each handle is destroyed once.
        unsafe {
            let info = vk::PipelineCacheCreateInfo::default().initial_data(&cache_data);
            let cache = device.raw().create_pipeline_cache(&info, None).unwrap();
            let (pipelines, result) = match device.raw().create_compute_pipelines(cache, &infos, None) {
                Ok(pipelines) => (pipelines, vk::Result::SUCCESS),
                Err(partly) => partly,
            };
            let data = device.raw().get_pipeline_cache_data(cache).unwrap();
            device.raw().destroy_pipeline_cache(cache, None);
            pipelines.iter().for_each(|&pipeline| device.raw().destroy_pipeline(pipeline, None));
            let exist = pipelines.iter().map(|&it| it != vk::Pipeline::null()).collect();
            (result.as_raw(), exist, feedback.iter().map(|it| it.flags.as_raw()).collect(), data)
        }
    }

    /// Twice each: a pipeline that is captured for the application, and a shader object from its own binary.
    fn uncovered(compute: Vec<u32>) {
        let binaries = Extension::new(c"VK_KHR_pipeline_binary").features(vk::StructureType::from_raw(1_000_483_000));
        let extensions = [Way::Objects.extensions(), vec![binaries]].concat();
        let device = Instance::new().unwrap().first_adapter().unwrap().open_with(&extensions).unwrap();
        let (module, layouts) = (device.module(&compute).unwrap(), [device.set_layout()]);
        let object = vk::ShaderCreateInfoEXT::default().stage(vk::ShaderStageFlags::COMPUTE);
        let object = object.name(c"main").set_layouts(&layouts);
        for _ in 0..2 {
            let mut capture = vk::PipelineCreateFlags2CreateInfoKHR::default()
                .flags(vk::PipelineCreateFlags2KHR::from_raw(1 << 31));
            let captured = device.compute_info(module.stage(vk::ShaderStageFlags::COMPUTE));
            let compiled = object.code_type(vk::ShaderCodeTypeEXT::SPIRV).code(bytemuck::cast_slice(&compute));
            // SAFETY: the infos point to live locals.
            unsafe {
                device.create_compute(captured.push_next(&mut capture), vk::PipelineCache::null()).unwrap();
                let saved = Objects::new(&device, Way::Objects, &mut [compiled]).binaries().remove(0);
                Objects::new(&device, Way::Objects, &mut [object.code_type(vk::ShaderCodeTypeEXT::BINARY).code(&saved)]);
            }
        }
    }

    /// Creates a pipeline from inline code, or from only its identifier, with the flags in the chain.
    fn without_module((code, by_identifier): (Vec<u32>, bool)) -> bool {
        let extension = Extension::new(vk::EXT_SHADER_MODULE_IDENTIFIER_NAME)
            .features(vk::StructureType::PHYSICAL_DEVICE_SHADER_MODULE_IDENTIFIER_FEATURES_EXT);
        let device = Instance::new().unwrap().first_adapter().unwrap().open_with(&[extension]).unwrap();
        let functions = ash::ext::shader_module_identifier::Device::new(device.raw_instance(), device.raw());
        let get_identifier = functions.fp().get_shader_module_create_info_identifier_ext;
        let mut inline = vk::ShaderModuleCreateInfo::default().code(&code);
        let mut identifier = vk::ShaderModuleIdentifierEXT::default();
        // SAFETY: the extension is on.
        unsafe { get_identifier(device.raw().handle(), &inline, &mut identifier) };
        let mut named = vk::PipelineShaderStageModuleIdentifierCreateInfoEXT::default()
            .identifier(&identifier.identifier[..identifier.identifier_size as usize]);

        let stage = vk::PipelineShaderStageCreateInfo::default().stage(vk::ShaderStageFlags::COMPUTE).name(c"main");
        let mut flags = vk::PipelineCreateFlags2CreateInfoKHR::default();
        let stage = if by_identifier {
            flags.flags = vk::PipelineCreateFlags2KHR::FAIL_ON_PIPELINE_COMPILE_REQUIRED;
            stage.push_next(&mut named)
        } else {
            stage.push_next(&mut inline)
        };
        let info = device.compute_info(stage).push_next(&mut flags);
        // SAFETY: the info points to live locals.
        unsafe { device.create_compute(info, vk::PipelineCache::null()) }.is_ok()
    }
}

fn call(store: &Store, wanted: &[(&Vec<u32>, Flags)], cache: &[u8]) -> Answer {
    let wanted = wanted.iter().map(|(code, flags)| (code.to_vec(), flags.as_raw())).collect();
    store.run.guest(batch, (wanted, cache.into())).unwrap()
}

#[test]
fn a_batch_of_hits_and_misses_ends_as_the_specification_says() {
    let shaders = need!(Shaders::get());
    let (stored, new) = (&shaders.compute.stages[0].1, &shaders.table.stages[0].1);
    let required = vk::Result::PIPELINE_COMPILE_REQUIRED.as_raw();
    for driver in need!(radvs()) {
        let store = Store::on(&driver).with(|run| run.validation(Validation::Below));
        call(&store, &[(stored, Flags::empty())], &[]);

        let (result, exist, feedback, _) =
            call(&store, &[(new, IMPATIENT), (stored, IMPATIENT)], &[]);
        assert_eq!((result, exist), (required, vec![false, true]));
        assert_eq!(feedback[1], Feedback::VALID.as_raw(), "a hit is not the application's cache's");

        let early = IMPATIENT | Flags::EARLY_RETURN_ON_FAILURE;
        let (result, exist, ..) =
            call(&store, &[(stored, early), (new, early), (stored, early)], &[]);
        assert_eq!((result, exist), (required, vec![true, false, false]));

        let family = [(new, IMPATIENT | Flags::ALLOW_DERIVATIVES), (stored, Flags::DERIVATIVE)];
        assert_eq!(call(&store, &family, &[]).1, [false, true]);
        let family = [(stored, Flags::ALLOW_DERIVATIVES), (new, Flags::DERIVATIVE)];
        assert_eq!(call(&store, &family, &[]).1, [true, true]);
    }
}

#[test]
fn a_miss_fills_and_uses_the_applications_cache() {
    let code = &need!(Shaders::get()).compute.stages[0].1;
    for driver in need!(radvs()) {
        let (.., cache) = call(&Store::on(&driver), &[(code, Flags::empty())], &[]);
        let (result, _, feedback, _) = call(&Store::on(&driver), &[(code, IMPATIENT)], &cache);
        let from_cache = Feedback::VALID | Feedback::APPLICATION_PIPELINE_CACHE_HIT;
        assert_eq!((result, feedback[0]), (0, from_cache.as_raw()), "{driver}");
    }
}

#[test]
fn inline_code_is_recorded_and_its_identifier_finds_it() {
    let code = &need!(Shaders::get()).compute.stages[0].1;
    let store =
        Store::on(&need!(Driver::named("radv-25.0"))).with(|run| run.passes("saturate-casts"));
    let create =
        |by_identifier| store.run.guest(without_module, (code.clone(), by_identifier)).unwrap();
    assert_eq!([true, false, true].map(create), [false, true, true]);
    assert_eq!(store.list()[0]["shaders"][0]["id"], vkmend_formats::ShaderId::of(code).to_string());
}

#[test]
fn what_is_not_covered_is_compiled_with_one_line_each() {
    let shaders = need!(Shaders::get());
    let store = Store::on(&need!(Driver::named("radv-25.0")));
    let outcome = store.run.guest(uncovered, shaders.compute.stages[0].1.clone());
    for kind in ["pipeline", "shader"] {
        let line = format!("does not cover the application's own {kind} binaries");
        assert_eq!(outcome.assert_success().stderr.matches(&line).count(), 1, "{outcome}");
    }
    assert_eq!(store.files().len(), 1, "only the object that came as SPIR-V");
}

guest! {
    fn compile(code: Vec<u32>) {
        Device::first().unwrap().compute_pipeline(&code).unwrap();
    }

    /// Gives an empty constant that the shader lacks, and null for the data.
    fn compile_with_idle_constant(code: Vec<u32>) {
        let device = Device::first().unwrap();
        let module = device.module(&code).unwrap();
        let map = [vk::SpecializationMapEntry::default().constant_id(9)];
        let constants = vk::SpecializationInfo::default().map_entries(&map);
        let stage = module.stage(vk::ShaderStageFlags::COMPUTE).specialization_info(&constants);
        // SAFETY: the info points to live locals.
        unsafe { device.create_compute(device.compute_info(stage), vk::PipelineCache::null()) }.unwrap();
    }
}

#[test]
fn a_constant_without_data_is_forgiven_as_the_driver_forgives_it() {
    let code = &need!(Shaders::get()).table.stages[0].1;
    for driver in need!(radvs()) {
        let store = Store::on(&driver);
        store.run.guest(compile_with_idle_constant, code.clone()).unwrap();
        assert_eq!(store.files().len(), 1, "{driver}");
    }
}

#[test]
fn code_with_the_address_of_radvs_printf_buffer_is_not_recorded() {
    let code = need!(Shaders::get()).compute.stages[0].1.clone();
    let store = Store::on(&need!(Driver::named("radv-25.0")));
    let outcome = store.run.clone().env("RADV_PRINTF_BUFFER_SIZE", "4096").guest(compile, code);
    assert!(outcome.assert_success().stderr.contains("under RADV_PRINTF"), "{outcome}");
    assert!(store.files().is_empty());
}

#[test]
fn another_driver_gets_spirv_with_one_line() {
    let code = need!(Shaders::get()).compute.stages[0].1.clone();
    let store = Store::on(&need!(Driver::named("lavapipe-25.0")));
    let outcome = store.run.guest(compile, code);
    assert_eq!(outcome.assert_success().stderr.matches("only RADV").count(), 1, "{outcome}");
    assert!(store.files().is_empty());
}
