//! What the layer turns on must leave a correct program correct.

use ash::vk::{self, ShaderStageFlags as Stage};
use vkmend_gpu::Instance;
use vkmend_testbed::{Driver, Tools, Validation, guest, need};

use crate::routes::Shaders;
use crate::support::log;

guest! {
    /// On a device with geometry shaders, and without `maintenance5`.
    fn make_points((shaders, geometry, has_sizes): (Shaders, Vec<u32>, bool)) {
        let adapter = Instance::new().unwrap().first_adapter().unwrap();
        let features = vk::PhysicalDeviceFeatures::default().geometry_shader(true);
        let features = features.shader_tessellation_and_geometry_point_size(has_sizes);
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_features(&features);
        unsafe {
            let device = adapter.instance().raw().create_device(adapter.raw(), &info, None).unwrap();
            let stages = [(Stage::VERTEX, &shaders.vertex), (Stage::GEOMETRY, &geometry)].map(|(stage, code)| {
                let module = device.create_shader_module(&crate::support::module_info(code), None).unwrap();
                vk::PipelineShaderStageCreateInfo::default().stage(stage).module(module).name(c"main")
            });
            let subpasses = [vk::SubpassDescription::default()];
            let (input, assembly) = (Default::default(), vk::PipelineInputAssemblyStateCreateInfo::default());
            let assembly = assembly.topology(vk::PrimitiveTopology::TRIANGLE_LIST);
            let discard = vk::PipelineRasterizationStateCreateInfo::default().rasterizer_discard_enable(true).line_width(1.0);
            let info = vk::GraphicsPipelineCreateInfo::default()
                .stages(&stages)
                .vertex_input_state(&input)
                .input_assembly_state(&assembly)
                .rasterization_state(&discard)
                .layout(device.create_pipeline_layout(&Default::default(), None).unwrap())
                .render_pass(device.create_render_pass(&vk::RenderPassCreateInfo::default().subpasses(&subpasses), None).unwrap());
            device.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None).unwrap();
        }
        // As games do, it leaves its device.
        std::mem::forget(adapter);
    }
}

#[test]
fn points_need_no_size_unless_the_program_turned_sizes_on_and_then_the_pass_gives_one() {
    let (tools, driver) = (need!(Tools::find()), need!(Driver::named("lavapipe-26.2")));
    let source = "#version 460
        layout(triangles) in;
        layout(points, max_vertices = 1) out;
        void main() { gl_Position = vec4(0); EmitVertex(); }";
    let (shaders, geometry) = (Shaders::new(&tools, "", ""), tools.glsl("geom", source));
    let run = driver.mended().validation(Validation::Below);
    let make = |run: &vkmend_testbed::Run, has_sizes| {
        run.guest(make_points, (shaders.clone(), geometry.clone(), has_sizes))
    };

    assert_eq!(log(make(&run.clone().env("VKMEND_LIVE", "1"), false).assert_success()), [""; 0]);
    assert_eq!(log(make(&run.clone().passes("all"), false).assert_success()), [""; 0]);
    assert!(make(&run, true).validation_errors().iter().any(|it| it.contains("08776")));
    make(&run.passes("point-size"), true).assert_success();
}
