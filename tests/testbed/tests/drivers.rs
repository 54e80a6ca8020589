//! The testbed and the Vulkan client on each driver, without the layer.

use vkmend_gpu::{AdapterInfo, Device, Executable, Instance, InstanceOptions, vk};
use vkmend_testbed::{Driver, Loader, Run, Tools, Validation, guest, need};

vkmend_testbed::harness!();

const SQUARES: &str = "#version 450
    layout(binding = 0) buffer B { uint words[]; };
    void main() { words[gl_WorkGroupID.x] *= words[gl_WorkGroupID.x]; }";
const VERTEX: &str = "#version 450\nvoid main() { gl_Position = vec4(gl_VertexIndex); }";
const FRAGMENT: &str = "float4 main() : SV_Target { return 1; }";

guest! {
    fn compile_and_run([compute, vertex, fragment]: [Vec<u32>; 3]) -> (AdapterInfo, Option<Vec<u32>>) {
        let device = Device::first().unwrap();
        device.graphics_pipeline(&vertex, &fragment).unwrap();
        device.compute_pipeline(&compute).unwrap();
        let words = device.executes().unwrap().then(|| device.run(&compute, &[2, 3, 4], 2).unwrap());
        (device.adapter().info().clone(), words)
    }

    fn statistics(code: Vec<u32>) -> Vec<Executable> {
        Device::first().unwrap().statistics(&code).unwrap()
    }

    fn loader_minor() -> u32 {
        // SAFETY: the query has no precondition.
        let version = unsafe { Instance::new().unwrap().entry().try_enumerate_instance_version() };
        vk::api_version_minor(version.unwrap().unwrap())
    }

    fn create_module(code: Vec<u32>) {
        Device::first().unwrap().module(&code).ok();
    }

    fn messages_about(code: Vec<u32>) -> Vec<String> {
        let messages = vk::DebugUtilsMessageSeverityFlagsEXT::ERROR;
        let instance = Instance::with(InstanceOptions { messages, ..Default::default() }).unwrap();
        instance.first_adapter().unwrap().open().unwrap().module(&code).ok();
        instance.take_messages().into_iter().map(|message| message.text).collect()
    }

    fn error_of_opening() -> Option<String> {
        Device::first().err().map(|error| error.to_string())
    }
}

#[test]
fn every_driver_compiles_validly_and_lavapipe_executes() {
    let tools = need!(Tools::find());
    let shaders =
        [tools.glsl("comp", SQUARES), tools.glsl("vert", VERTEX), tools.hlsl("frag", FRAGMENT)];
    for driver in need!(Driver::all()) {
        let (info, words) = driver
            .bare()
            .validation(Validation::Below)
            .guest(compile_and_run, shaders.clone())
            .unwrap();
        let (family, version) = driver.name.split_once('-').unwrap();
        assert!(info.driver_info.contains(&format!("Mesa {version}")), "{driver}: {info:?}");
        assert_eq!(words, (family == "lavapipe").then(|| vec![4, 9, 4]), "{driver}");
    }
}

#[test]
fn radv_counts_instructions() {
    let code = need!(Tools::find()).glsl("comp", SQUARES);
    for driver in need!(Driver::radvs()) {
        let executables = driver.bare().guest(statistics, code.clone()).unwrap();
        assert!(executables[0].statistics["Instructions"] > 1.0, "{driver}: {executables:?}");
    }
}

#[test]
fn either_loader_can_be_chosen() {
    need!(vkmend_testbed::path("loader-1.4"));
    for driver in need!(Driver::each(&["lavapipe-22.3", "lavapipe-26.2"])) {
        assert_eq!(driver.bare().loader(Loader::System).guest(loader_minor, ()).unwrap(), 3);
        assert_eq!(driver.bare().loader(Loader::Current).guest(loader_minor, ()).unwrap(), 4);
    }
}

#[test]
fn an_invalid_module_is_noticed() {
    let tools = need!(Tools::find());
    let valid = tools.glsl("comp", SQUARES);
    let invalid = tools.assemble(&tools.disassemble(&valid).replace("OpIMul", "OpFMul"));
    assert_eq!(tools.validate(&valid), Ok(()));
    assert!(tools.validate(&invalid).unwrap_err().contains("FMul"));
    assert_eq!(tools.validate_all(&[valid.clone(), valid.clone()]), Ok(()));
    assert!(tools.validate_all(&[valid.clone(), invalid.clone(), valid]).is_err());

    need!(vkmend_testbed::path("validation"));
    let run = need!(Driver::named("lavapipe-25.0")).bare().validation(Validation::Below);
    let outcome = run.guest(create_module, invalid.clone());
    assert_eq!(outcome.validation_errors().len(), 1, "{outcome}");
    let outcome = run.guest(messages_about, invalid);
    assert!(
        outcome.value.as_ref().is_some_and(|messages| messages.concat().contains("FMul")),
        "{outcome}"
    );
}

#[test]
fn a_run_without_a_driver_finds_none() {
    need!(Driver::named("lavapipe-22.3"));
    assert_eq!(
        Run::new().guest(error_of_opening, ()).unwrap(),
        Some(vkmend_gpu::Error::NoDevice.to_string())
    );
}
