//! A replacement against its device, its layout and its neighbours, at a start and live.

use std::time::Duration;

use ash::vk::{self, ShaderStageFlags as Stage};
use vkmend_gpu::Instance;
use vkmend_testbed::Validation;

use super::*;
use crate::routes::{self, Made, Route, Shaders};

guest! {
    /// Makes a pipeline of each list of stages, on a device with no feature. Then, if the folder
    /// `later` is there, it becomes the replace folder.
    fn make_pipelines(pipelines: Vec<Vec<Vec<u32>>>) {
        let device = Instance::new().unwrap().first_adapter().unwrap().open_only(&[]).unwrap();
        let (sets, cache) = ([device.set_layout()], vk::PipelineCache::null());
        let range = [vk::PushConstantRange { stage_flags: Stage::FRAGMENT | Stage::COMPUTE, offset: 0, size: 16 }];
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets).push_constant_ranges(&range);
        let layout = unsafe {
            device.own(device.raw().create_pipeline_layout(&info, None).unwrap(), ash::Device::destroy_pipeline_layout)
        };
        let buffers = [vk::VertexInputBindingDescription::default().stride(4)];
        let attributes = [vk::VertexInputAttributeDescription::default().location(1).format(vk::Format::R32_UINT)];
        let input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&buffers)
            .vertex_attribute_descriptions(&attributes);
        let size = [vk::SpecializationMapEntry { constant_id: 7, offset: 0, size: 4 }];
        let million = 1_000_000u32.to_ne_bytes();
        let constants = vk::SpecializationInfo::default().map_entries(&size).data(&million);
        let _made = Vec::from_iter(pipelines.iter().map(|stages| unsafe {
            match &Vec::from_iter(stages.iter().map(|code| device.module(code).unwrap()))[..] {
                [compute] => {
                    let stage = compute.stage(Stage::COMPUTE).specialization_info(&constants);
                    device.create_compute(device.compute_info(stage).layout(layout.raw()), cache)
                }
                both => {
                    let stages = [both[0].stage(Stage::VERTEX), both[1].stage(Stage::FRAGMENT)];
                    let info = device.graphics_info(&stages).vertex_input_state(&input);
                    device.create_graphics(info.layout(layout.raw()), cache)
                }
            }.unwrap()
        }));
        if fs::rename("later", "new").is_ok() {
            let mut client = crate::live::connect();
            client.reload().unwrap();
            while client.progress().unwrap().waiting > 0 {
                std::thread::sleep(Duration::from_millis(2));
            }
        }
    }

    fn make_apart(shaders: Vec<(Route, Shaders)>) {
        let device = routes::open();
        shaders.iter().for_each(|(route, shaders)| drop(Made::new(&device, *route, shaders, 1)));
    }
}

/// Declarations, and a statement.
type Text = (&'static str, &'static str);

const WRITES: Text =
    ("layout(location = 0) out vec2 a; layout(location = 1) out float b;", "a = vec2(1); b = 1");
const READS: Text = ("layout(location = 0) in vec2 a;", "c.xy = a");
const WRITES_MORE: Text = (
    "layout(location = 0) out vec2 a; layout(location = 2) out vec4 n;",
    "a = vec2(1); n = vec4(1)",
);
const READS_MORE: Text = ("layout(location = 2) in vec4 n;", "c = n");
const READS_SPARE: Text = ("layout(location = 1) in float b;", "c.x = b");
const PUSHED: &str = "layout(push_constant) uniform P { layout(offset = 12) float p; };";

/// The edit of each stage, if any, with its refusal, if any.
const GRAPHICS: &[[Option<(Text, &str)>; 2]] = &[
    [None, Some((READS_SPARE, ""))],
    [
        None,
        Some((
            READS_MORE,
            "\"n\" at location 2, component 0 (f32), which the vertex stage does not write",
        )),
    ],
    [None, Some((("layout(location = 0) in vec3 a;", "c.xyz = a"), "component 2"))],
    [None, Some((("layout(location = 1) flat in int b;", "c.x = b"), "(i32)"))],
    [Some((("", ""), "the fragment stage reads the input \"a\"")), None],
    [Some((WRITES_MORE, "")), Some((READS_MORE, ""))],
    [Some((("", ""), "")), Some((("", ""), ""))],
    [Some((WRITES_MORE, "")), Some((READS_SPARE, "does not write"))],
    [
        Some((
            ("layout(location = 0) out vec2 a; layout(location = 60) out float n;", "n = 1"),
            "limits",
        )),
        None,
    ],
    [
        Some((("layout(location = 0) out vec2 a; layout(location = 1) in uint i;", "a.x = i"), "")),
        None,
    ],
    [
        Some((
            ("layout(location = 0) out vec2 a; layout(location = 1) in float i;", "a.x = i"),
            "no known attribute",
        )),
        None,
    ],
    [
        Some((
            (
                "layout(location = 0) out vec2 a; layout(push_constant) uniform P { float p; };",
                "a.x = p",
            ),
            "push constant",
        )),
        Some(((PUSHED, "c.x = p"), "")),
    ],
    [
        None,
        Some((
            ("layout(push_constant) uniform P { float o; vec4 p; };", "c = p"),
            "at bytes 16..32",
        )),
    ],
    [
        None,
        Some((("layout(binding = 0) buffer B { float y; };", "y = 1"), "fragmentStoresAndAtomics")),
    ],
    [None, Some((("layout(location = 0, index = 1) out vec4 d;", "d = c"), "cannot be told"))],
];

const COMPUTE: &[(Text, &str)] = &[
    (("layout(local_size_x = 64) in; shared uint s[64];", "s[y] = 1"), ""),
    (
        ("layout(local_size_x = 64, local_size_y = 64) in;", ""),
        "a workgroup of 64 by 64 by 1, which is past",
    ),
    (("layout(local_size_x_id = 7) in;", ""), "a workgroup of 1000000"),
    (
        ("layout(constant_id = 7) const uint N = 1; shared uint s[N + 1];", "s[y] = 1"),
        "4000004 bytes of shared",
    ),
    (("", "y = uint(sqrt(double(y)))"), "it needs shaderFloat64"),
];

fn compile(tools: &Tools, stage: &str, (declarations, statement): Text) -> Vec<u32> {
    let (head, first) = match stage {
        "vert" => ("", "gl_Position = vec4(12345)"),
        "frag" => ("layout(location = 0) out vec4 c;", "c = vec4(12345)"),
        _ => ("layout(binding = 0) buffer B { uint y; };", "y = uint(y * 12345.0)"),
    };
    tools.glsl(
        stage,
        &format!("#version 450\n{head} {declarations} void main() {{ {first}; {statement}; }}"),
    )
}

/// The same shader with another id.
fn salted(code: &[u32], salt: usize) -> Vec<u32> {
    code.iter()
        .map(|&it| if it == 12345f32.to_bits() { it + 1 + salt as u32 } else { it })
        .collect()
}

#[test]
fn the_verdicts_are_the_same_at_a_start_and_live() {
    let (tools, driver) = (need!(Tools::find()), need!(Driver::named("lavapipe-25.0")));
    let models = [("vert", WRITES), ("frag", READS), ("comp", ("", ""))]
        .map(|(stage, text)| (stage, compile(&tools, stage, text)));
    let cases = GRAPHICS.iter().map(|edits| Vec::from_iter(models.iter().zip(*edits)));
    let cases = cases.chain(COMPUTE.iter().map(|&edit| vec![(&models[2], Some(edit))]));
    let (mut pipelines, mut edits) = (Vec::new(), Vec::new());
    for (salt, case) in cases.enumerate() {
        pipelines.push(Vec::from_iter(case.iter().map(|((_, model), _)| salted(model, salt))));
        for ((stage, model), edit) in case {
            edits.extend(
                edit.map(|(text, why)| (salted(model, salt), compile(&tools, stage, text), why)),
            );
        }
    }
    let run =
        driver.mended().passes("none").validation(Validation::Below).env("VKMEND_LOG", "info");
    let run = run.env("VKMEND_REPLACE", "new");
    for (original, edit, _) in &edits {
        run.write(file(original, "spv"), bytes(edit));
    }
    let at_start = run.guest(make_pipelines, pipelines.clone());
    fs::rename(run.home().join("new"), run.home().join("later")).unwrap();
    fs::create_dir(run.home().join("new")).unwrap();
    let live = run.env("VKMEND_LIVE", "1").guest(make_pipelines, pipelines);
    for outcome in [at_start, live] {
        edits
            .iter()
            .for_each(|(original, _, why)| assert_verdict(outcome.assert_success(), original, why));
    }
}

#[test]
fn where_the_neighbour_is_made_apart_only_the_original_vouches() {
    let (tools, run) = (need!(Tools::find()), need!(replacing()).env("VKMEND_LOG", "info"));
    let [vertex, fragment, fewer, more] =
        [("vert", WRITES), ("frag", READS), ("vert", WRITES_MORE), ("frag", READS_SPARE)]
            .map(|(stage, text)| compile(&tools, stage, text));
    let routes = [Route::Libraries { inline: true }, Route::Objects { linked: false }];
    let made = Vec::from_iter(routes.into_iter().enumerate().map(|(salt, route)| {
        let (vertex, fragment) = (salted(&vertex, salt), salted(&fragment, salt));
        run.write(file(&vertex, "spv"), bytes(&fewer));
        run.write(file(&fragment, "spv"), bytes(&more));
        (route, Shaders { vertex, fragment, compute: vec![] })
    }));
    let outcome = run.guest(make_apart, made.clone());
    for (_, shaders) in made {
        assert_verdict(outcome.assert_success(), &shaders.vertex, "which the next stage may read");
        assert_verdict(&outcome, &shaders.fragment, "is not known to write");
    }
}
