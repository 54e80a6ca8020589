//! Passes that run when the pipeline is made, and the device features that passes need.

use ash::vk::{self, ShaderStageFlags as Stage};
use vkmend_formats::ShaderId;
use vkmend_gpu::{Instance, InstanceOptions};
use vkmend_passes::{Pass, mend};
use vkmend_spirv::{Context, Pipeline};
use vkmend_testbed::{Driver, Tools, Validation, guest, need, read_spirv};

use crate::entry_points::{self, trace};
use crate::routes::{self, Made, Route, Shaders};
use crate::support::{log, only_warning};

const BUFFER: &str = "layout(binding = 0) buffer B { uint y; };";

/// What `specialize` makes of a shader of [`Shaders`].
pub(crate) fn specialized(code: &[u32], k: u32) -> Vec<u32> {
    let pipeline = Pipeline { constants: &[(7, &k.to_ne_bytes())], ..Pipeline::default() };
    let context = Context { pipeline: Some(pipeline), ..Context::default() };
    mend(code, Pass::named("specialize").unwrap().into(), &context).unwrap().code.unwrap()
}

guest! {
    /// What each route computes, for two values of the constant.
    fn compute_by_every_route(shaders: Shaders) -> Vec<[u32; 2]> {
        let device = routes::open();
        let both = |route| [5, 9].map(|k| Made::new(&device, route, &shaders, k));
        Route::ALL.map(|route| both(route).map(|made| made.run().0)).into()
    }

    fn trace_twice_with_one_module(code: Vec<u32>) {
        let device = entry_points::open();
        let module = device.module(&code).unwrap();
        (0..2).for_each(|_| drop(trace(&device, module.stage(Stage::RAYGEN_KHR)).unwrap()));
    }

    /// On a device with no feature, for a program of that minor version of Vulkan.
    fn create_bare_module((code, minor): (Vec<u32>, u32)) {
        let options = InstanceOptions { api_version: vk::make_api_version(0, 1, minor, 0), ..Default::default() };
        let device = Instance::with(options).unwrap().first_adapter().unwrap().open_only(&[]).unwrap();
        device.module(&code).unwrap();
    }
}

#[test]
fn every_route_is_specialized_with_its_own_constants() {
    let shaders = Shaders::new(&need!(Tools::find()), BUFFER, "y = K * 2");
    for driver in need!(Driver::each(&["lavapipe-25.0", "lavapipe-26.2"])) {
        let run = driver.mended().passes("specialize").validation(Validation::Below);
        let run = run.env("VKMEND_LOG", "info").env("VKMEND_DUMP", "dump");
        let outcome = run.guest(compute_by_every_route, shaders.clone());
        for (code, routes) in [(&shaders.compute, 3), (&shaders.fragment, 6)] {
            let (id, log) = (ShaderId::of(code), log(&outcome));
            let line = format!("shader {id}: specialize");
            assert_eq!(
                log.iter().filter(|it| it.starts_with(&line)).count(),
                2 * routes,
                "{outcome}"
            );
            let dumped = read_spirv(run.home().join(format!("dump/{id}.mended.spv")));
            assert_eq!(dumped, specialized(code, 9));
        }
        assert_eq!(outcome.unwrap(), [[10, 18]; Route::ALL.len()]);
    }
}

#[test]
fn every_route_clamps_to_the_count_of_its_layout() {
    let array = "layout(binding = 0) buffer B { uint y; } b[];";
    let shaders = Shaders::new(&need!(Tools::find()), array, "b[b[0].y + K * 1000].y = K");
    let run = need!(Driver::named("lavapipe-26.2")).mended().validation(Validation::Below);
    let computed = run.passes("clamp-descriptors").guest(compute_by_every_route, shaders.clone());
    assert_eq!(computed.unwrap(), [[5, 9]; Route::ALL.len()]);

    let bare = need!(Driver::named("lavapipe-26.2")).bare().guest(compute_by_every_route, shaders);
    assert!(bare.value.is_none_or(|all| !all.contains(&[5, 9])));
}

#[test]
fn a_ray_tracing_module_is_mended_for_each_pipeline_and_counted_once() {
    let source = format!(
        "#version 460\nlayout(constant_id = 7) const uint K = 1; {BUFFER} void main() {{ y = K; }}"
    );
    let code = need!(Tools::find()).glslang(&["-S", "rgen", "--target-env", "vulkan1.2"], &source);
    let run = need!(Driver::named("radv-25.0")).mended().passes("specialize");
    let run = run.validation(Validation::Below).env("VKMEND_LOG", "info");
    let outcome = run.guest(trace_twice_with_one_module, code);
    let [_, first, second, total] = log(outcome.assert_success())[..] else { panic!("{outcome}") };
    assert!(first == second && first.ends_with("specialize (1 site)"), "{outcome}");
    assert!(total.contains("changed 1 of 1"), "{outcome}");
}

fn varying_index(tools: &Tools) -> Vec<u32> {
    let source = "#version 460
        layout(local_size_x = 4) in;
        layout(binding = 0) buffer B { uint y; } b[4];
        void main() { b[gl_LocalInvocationIndex].y = 1; }";
    tools.glsl("comp", source)
}

#[test]
fn the_features_of_a_pass_that_only_a_rule_for_one_shader_names_are_turned_on() {
    let code = varying_index(&need!(Tools::find()));
    let id = ShaderId::of(&code);
    let rules = format!("version = 1\n[[rule]]\nshader = '{id}'\nenable = 'force-non-uniform'");
    for driver in need!(Driver::each(&["lavapipe-25.0", "radv-22.3"])) {
        let run = driver.mended().validation(Validation::Below).env("VKMEND_LOG", "info");
        let run = run.clone().env("VKMEND_RULES", run.write("rules.toml", &rules));
        for minor in [1, 3] {
            let outcome = run.guest(create_bare_module, (code.clone(), minor));
            let line = format!("shader {id}: force-non-uniform (");
            assert!(outcome.assert_success().stderr.contains(&line), "{outcome}");
        }
    }
}

#[test]
fn a_pass_declines_where_the_device_lacks_its_feature() {
    let code = varying_index(&need!(Tools::find()));
    let run = need!(Driver::named("lavapipe-22.3")).mended().passes("force-non-uniform");
    let outcome = run.validation(Validation::Below).guest(create_bare_module, (code, 3));
    let expected = "force-non-uniform was skipped: it needs the device's feature for";
    assert!(only_warning(&outcome).contains(expected), "{outcome}");
}
