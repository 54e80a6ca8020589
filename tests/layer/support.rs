//! Shaders and guests that several files use.

use std::ffi::CStr;
use std::path::PathBuf;
use std::{fs, mem};

use ash::vk;
use vkmend_gpu::Device;
use vkmend_passes::PassSet;
use vkmend_testbed::{Outcome, Run, Tools, guest};

const ADDEND: u32 = 0x1234_5678;

pub(crate) fn shader(tools: &Tools, stage: &str, expression: &str) -> Vec<u32> {
    let source = format!(
        "#version 460
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        layout(binding = 0) buffer B {{ uint64_t x; uint y; }};
        void main() {{ y = uint({expression}) + {ADDEND}u; }}"
    );
    let version = if stage == "rgen" { "vulkan1.2" } else { "vulkan1.1" };
    tools.glslang(&["-S", stage, "--target-env", version], &source)
}

/// A shader that `bitops` changes, and that the validation layer refuses until then.
pub(crate) fn faulty(tools: &Tools, stage: &str) -> Vec<u32> {
    shader(tools, stage, "bitCount(x)")
}

/// A shader that no pass changes.
pub(crate) fn sound(tools: &Tools, stage: &str) -> Vec<u32> {
    shader(tools, stage, "x")
}

/// A shader of this file with another id: it adds `addend` to its result.
pub(crate) fn variant(code: &[u32], addend: u32) -> Vec<u32> {
    code.iter().map(|&word| if word == ADDEND { addend } else { word }).collect()
}

/// What the driver should get in place of a [`faulty`] shader.
pub(crate) fn mended(code: &[u32]) -> Vec<u32> {
    vkmend_passes::mend(code, PassSet::DEFAULT, &Default::default())
        .unwrap()
        .code
        .expect("the shader needs a pass")
}

/// A stage whose code is in its chain.
pub(crate) fn inline<'a>(
    stage: vk::ShaderStageFlags,
    code: &'a mut vk::ShaderModuleCreateInfo,
) -> vk::PipelineShaderStageCreateInfo<'a> {
    vk::PipelineShaderStageCreateInfo::default().stage(stage).name(c"main").push_next(code)
}

pub(crate) fn module_info(code: &[u32]) -> vk::ShaderModuleCreateInfo<'_> {
    vk::ShaderModuleCreateInfo::default().code(code)
}

pub(crate) fn function<F>(device: &Device, name: &CStr) -> F {
    unsafe {
        let found =
            device.raw_instance().get_device_proc_addr(device.raw().handle(), name.as_ptr());
        mem::transmute_copy(&found.unwrap())
    }
}

/// Installs the layer in the run's home, and returns the library's path.
pub(crate) fn install(run: &Run) -> PathBuf {
    run.vkmend(["install"]).assert_success();
    let folder = run.home().join(".local/share/vulkan/explicit_layer.d");
    let manifests = fs::read_dir(folder).unwrap().map(|entry| fs::read(entry.unwrap().path()));
    manifests
        .map(|text| serde_json::from_slice::<serde_json::Value>(&text.unwrap()).unwrap())
        .find(|manifest| manifest["layer"]["name"] == vkmend_testbed::LAYER)
        .map(|manifest| manifest["layer"]["library_path"].as_str().unwrap().into())
        .unwrap()
}

/// The run with the layer installed and on, and no `vkmend run` to check or set anything.
pub(crate) fn installed(run: Run) -> Run {
    install(&run);
    run.env("VKMEND", "1")
}

/// What the layer printed, without its prefix.
pub(crate) fn log<T>(outcome: &Outcome<T>) -> Vec<&str> {
    outcome.stderr.lines().filter_map(|line| line.strip_prefix("vkmend: ")).collect()
}

/// The only line that the layer printed, which is a warning.
#[track_caller]
pub(crate) fn only_warning<T>(outcome: &Outcome<T>) -> &str {
    let [line] = log(outcome.assert_success())[..] else { panic!("not one line: {outcome}") };
    line.strip_prefix("warning: ").unwrap_or_else(|| panic!("no warning: {outcome}"))
}

guest! {
    pub(crate) fn create_modules(shaders: Vec<Vec<u32>>) {
        let device = Device::first().unwrap();
        for code in shaders {
            device.module(&code).unwrap();
        }
    }

    /// The `y` that a compute shader of this file makes of an `x` with 33 bits set.
    pub(crate) fn execute(code: Vec<u32>) -> u32 {
        Device::first().unwrap().run(&code, &[1, u32::MAX, 0, 0], 1).unwrap()[2]
    }
}
