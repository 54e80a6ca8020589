//! `vkmend bisect` tries settings and outside tools, once no pass helps.

use ash::khr::pipeline_executable_properties;
use vkmend_formats::ShaderId;
use vkmend_gpu::{Device, vk};
use vkmend_testbed::{Driver, Tools, guest, need};

use crate::call;
use crate::program::{Siblings, remainders};

/// It takes its 32 invocations for one whole subgroup.
const MATRIX_KERNEL: &str = "#version 450
    #extension GL_KHR_cooperative_matrix : require
    #extension GL_KHR_memory_scope_semantics : require
    #extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
    layout(local_size_x = 32) in;
    layout(binding = 0) buffer B { float16_t halves[512]; float sums[]; };
    void main() {
        coopmat<float16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseA> a;
        coopmat<float16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseB> b;
        coopMatLoad(a, halves, 0, 16, 0);
        coopMatLoad(b, halves, 256, 16, 0);
        coopMatStore(
            coopMatMulAdd(a, b, coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator>(0)),
            sums, gl_GlobalInvocationID.x / 32 * 256, 16, 0);
    }";

guest! {
    /// The driver only compiles, so the program asks it how wide the kernel's subgroups are.
    fn needs_32_lanes((innocent, kernel): (Vec<u32>, Vec<u32>)) {
        let device = Device::first().unwrap();
        let (_other, module) = (device.compute_pipeline(&innocent).unwrap(), device.module(&kernel).unwrap());
        let info = device.compute_info(module.stage(vk::ShaderStageFlags::COMPUTE));
        let info = info.flags(vk::PipelineCreateFlags::CAPTURE_STATISTICS_KHR);
        let functions = pipeline_executable_properties::Device::new(device.raw_instance(), device.raw());
        // SAFETY: the info holds only this device's module and layout.
        let executables = unsafe {
            let pipeline = device.create_compute(info, vk::PipelineCache::null()).unwrap();
            functions.get_pipeline_executable_properties(&vk::PipelineInfoKHR::default().pipeline(pipeline.raw()))
        };
        assert_eq!(executables.unwrap()[0].subgroup_size, 32);
    }
}

#[test]
fn a_kernel_that_assumes_32_lanes_gets_that_size_on_navi_31() {
    let tools = need!(Tools::find());
    let run = need!(Driver::named("radv-25.0")).bare().env("AMDGPU_GPU_ID", "navi31");
    let kernel = tools.glslang(&["-S", "comp", "--target-env", "vulkan1.3"], MATRIX_KERNEL);
    let game = run.guest_line(needs_32_lanes, (Siblings::new(&tools).member(0), kernel.clone()));
    let search = run.vkmend(call("bisect --save", &game));
    let cure = format!("shader = \"{}\"\nenable = \"subgroup-size=32\"\n", ShaderId::of(&kernel));
    assert!(
        search.assert_success().stdout.ends_with(&cure) && !search.stdout.contains("driver"),
        "{search}"
    );
    run.vkmend(call("run", &game)).assert_success();
}

#[test]
fn an_outside_tool_is_found_too() {
    let tools = need!(Tools::find());
    let run = need!(Driver::named("lavapipe-25.0")).bare().passes("none");
    let game = run.guest_line(remainders, (Siblings::doing(&tools, "x = 2"), 1, vec![]));
    // No driver here has a fault that only a tool cures.
    let script = "\"$@\"; grep -qs '\"optimize\"' \"$VKMEND_RULES\"";
    let search = run.vkmend(call("bisect", &crate::in_shell(script, &game)));
    assert!(search.assert_success().stdout.ends_with("enable = \"optimize\"\n"), "{search}");
    assert!(
        search.stderr.contains("no-optimization on") && !search.stderr.contains("subgroup-size"),
        "{search}"
    );
}
