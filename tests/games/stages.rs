//! The passes that work between stages, or on depth: whole pipelines on lavapipe.

use vkmend_gpu::{Device, Extension, Instance, Job, Shader, Work, vk};
use vkmend_imitation::{Fault, imitate};
use vkmend_testbed::{Driver, Run, Tools, Validation, guest, need};

type Stages = Vec<(u32, Shader)>;

/// It covers the picture, and `at` runs from 0 to 4 across it.
const COVER: &str = "vec2 corner = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 2;
    gl_Position = vec4(corner * 2 - 1, 0.25, 1);
    float at = corner.x * 4;";

fn compile(tools: &Tools, sources: &[(&str, &str)]) -> Stages {
    use vk::ShaderStageFlags as Bit;
    let compile = |&(stage, source): &(&str, &str)| {
        let bit = match stage {
            "vert" => Bit::VERTEX,
            "tesc" => Bit::TESSELLATION_CONTROL,
            "tese" => Bit::TESSELLATION_EVALUATION,
            "geom" => Bit::GEOMETRY,
            "mesh" => Bit::MESH_EXT,
            _ => Bit::FRAGMENT,
        };
        let source = format!("#version 450\n{}", source.replace("COVER", COVER));
        (bit.as_raw(), tools.glslang(&["-S", stage, "--target-env", "vulkan1.2"], &source).into())
    };
    sources.iter().map(compile).collect()
}

guest! {
    /// A row of four pixels, which start as -1.
    fn pixels(stages: Stages) -> Vec<f32> {
        let job = Job { work: Work::Draw { stages, width: 4, height: 1 }, words: vec![0] };
        let done = Device::first().unwrap().perform(&job).unwrap().unwrap();
        done.pixels.into_iter().map(f32::from_bits).collect()
    }

    fn depths((stages, is_unrestricted): (Stages, bool)) -> Option<Vec<f32>> {
        let unrestricted = is_unrestricted.then_some(Extension::new(vk::EXT_DEPTH_RANGE_UNRESTRICTED_NAME));
        let extra = Vec::from_iter(unrestricted.into_iter().chain([Extension::MESH_SHADER]));
        let device = Instance::new().unwrap().first_adapter().unwrap().open_with(&extra).unwrap();
        device.depths(&stages, vk::Extent2D { width: 4, height: 1 }).ok()
    }

    /// The features, as Vulkan 1.0 tells them.
    fn distances((): ()) -> [u32; 2] {
        let adapter = Instance::new().unwrap().first_adapter().unwrap();
        // SAFETY: the adapter came from this instance.
        let features = unsafe { adapter.instance().raw().get_physical_device_features(adapter.raw()) };
        [features.shader_clip_distance, features.shader_cull_distance]
    }
}

fn validated(driver: &Driver, passes: &str) -> Run {
    driver.mended().passes(passes).validation(Validation::Below)
}

#[test]
fn inputs_that_are_not_written_read_zero_and_the_validation_layer_is_content() {
    let (tools, driver) = (need!(Tools::find()), need!(Driver::named("lavapipe-25.0")));
    let stages = compile(&tools, &[
        ("vert", "layout(location = 0) out vec2 two; void main() { COVER two = vec2(1, 2); }"),
        ("geom", "layout(triangles) in; layout(triangle_strip, max_vertices = 3) out;
            layout(location = 0) in vec4 four[]; layout(location = 1) in Lost { mat2 m; } lost[];
            layout(location = 0) out float one;
            void main() {
                vec4 all[3] = four;
                for (int i = 0; i < 3; i++) {
                    gl_Position = gl_in[i].gl_Position;
                    one = dot(all[i], vec4(1, 10, 100, 100)) + four[i][i] * float(i > 1) + lost[i].m[1].x;
                    EmitVertex();
                }
            }"),
        ("frag", "layout(location = 0) flat in vec3 three; layout(location = 0) out float pixel;
            void main() { pixel = three[int(gl_FragCoord.x) % 3]; }"),
    ]);
    let bare = validated(&driver, "none").guest(pixels, stages.clone());
    assert!(bare.validation_errors().iter().any(|it| it.contains("08743")), "{bare}");
    assert_eq!(validated(&driver, "all").guest(pixels, stages).unwrap(), [21.0, 0.0, 0.0, 21.0]);
}

#[test]
fn halves_and_shorts_arrive_through_wide_varyings() {
    let (tools, driver) = (need!(Tools::find()), need!(Driver::named("lavapipe-26.2")));
    let head = "#extension GL_EXT_shader_explicit_arithmetic_types : require
        #extension GL_EXT_shader_16bit_storage : require
        struct S { f16vec2 halves[2]; int16_t negative; uint16_t large; };";
    let vertex = format!(
        "{head} layout(location = 0) flat out S s; void main() {{
        COVER s = S(f16vec2[](f16vec2(1, 2), f16vec2(3, 4.5)), -7s, 65000us); }}"
    );
    let fragment = format!("{head} layout(location = 0) flat in S s; layout(location = 0) out float pixel;
        void main() {{ S own = s; pixel = vec4(own.halves[0].y, s.halves[1].y, s.negative, s.large)[int(gl_FragCoord.x)]; }}");
    let stages = compile(&tools, &[("vert", &vertex), ("frag", &fragment)]);
    // A rule for one stage brings the pass to both.
    let run = driver.mended().passes("none").env("VKMEND_LOG", "info");
    let id = vkmend_formats::ShaderId::of(&stages[0].1.code);
    let rules =
        run.write("rules.toml", format!("[[rule]]\nshader = \"{id}\"\nenable = \"wide-io\"\n"));
    let outcome = run.env("VKMEND_RULES", rules).guest(pixels, stages);
    assert!(outcome.stderr.contains("changed 2 of 2"), "{outcome}");
    assert_eq!(outcome.unwrap(), [2.0, 4.5, -7.0, 65000.0]);
}

#[test]
fn a_device_without_distances_gains_them_and_draws_as_one_that_has_them() {
    let (tools, driver) = (need!(Tools::find()), need!(Driver::named("lavapipe-25.0")));
    let lacking = |run| imitate(run, &[Fault::NoDistances]);
    assert_eq!(lacking(driver.mended()).guest(distances, ()).unwrap(), [0, 0]);
    let run = lacking(driver.mended().passes("clip-cull"));
    assert_eq!(run.guest(distances, ()).unwrap(), [1, 1]);

    let through_tessellation = compile(&tools, &[
        ("vert", "void main() { COVER gl_ClipDistance[0] = at - 1; gl_ClipDistance[1] = 3 - at; }"),
        ("tesc", "layout(vertices = 3) out;
            in gl_PerVertex { vec4 gl_Position; float gl_ClipDistance[2]; } gl_in[];
            out gl_PerVertex { vec4 gl_Position; float gl_ClipDistance[2]; } gl_out[];
            void main() {
                gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
                gl_out[gl_InvocationID].gl_ClipDistance = gl_in[gl_InvocationID].gl_ClipDistance;
                gl_TessLevelOuter = float[](1, 1, 1, 1); gl_TessLevelInner = float[](1, 1);
            }"),
        ("tese", "layout(triangles) in;
            in gl_PerVertex { vec4 gl_Position; float gl_ClipDistance[2]; } gl_in[];
            #define MIX(x) (gl_in[0].x * gl_TessCoord[0] + gl_in[1].x * gl_TessCoord[1] + gl_in[2].x * gl_TessCoord[2])
            void main() {
                gl_Position = MIX(gl_Position);
                gl_ClipDistance[0] = MIX(gl_ClipDistance[0]); gl_ClipDistance[1] = MIX(gl_ClipDistance[1]);
            }"),
        ("frag", "in float gl_ClipDistance[2]; layout(location = 0) out float pixel;
            void main() { pixel = round(gl_ClipDistance[0] * 2); }"),
    ]);
    assert_eq!(
        driver.bare().guest(pixels, through_tessellation.clone()).unwrap(),
        [-1.0, 1.0, 3.0, -1.0]
    );
    assert_eq!(run.guest(pixels, through_tessellation).unwrap(), [-1.0, 1.0, 3.0, -1.0]);

    // With nothing to discard in, the driver must still not meet a distance.
    let alone = compile(&tools, &[("vert", "void main() { COVER gl_ClipDistance[0] = at - 1; }")]);
    let outcome = run.guest(depths, (alone, false));
    assert!(outcome.stderr.contains("nothing is clipped or culled, since"), "{outcome}");
    assert_eq!(outcome.unwrap().unwrap(), [0.25; 4]);
}

#[test]
fn a_depth_only_mesh_pipeline_gets_a_fragment_stage() {
    let (tools, driver) = (need!(Tools::find()), need!(Driver::named("lavapipe-25.0")));
    let mesh = "#extension GL_EXT_mesh_shader : require
        layout(local_size_x = 1) in; layout(triangles, max_vertices = 3, max_primitives = 1) out;
        void main() {
            SetMeshOutputsEXT(3, 1);
            for (int k = 0; k < 3; k++) gl_MeshVerticesEXT[k].gl_Position = vec4((k & 1) * 4 - 1, (k & 2) * 2 - 1, 0.25, 1);
            gl_PrimitiveTriangleIndicesEXT[0] = uvec3(0, 1, 2);
        }";
    let input = (compile(&tools, &[("mesh", mesh)]), false);
    let draw = |run: Run| run.guest(depths, input.clone()).unwrap();
    let picky = |passes| imitate(driver.mended().passes(passes), &[Fault::NeedsFragmentStage]);
    assert_eq!(draw(picky("none")), None);
    assert_eq!(draw(picky("empty-fragment")).unwrap(), [0.25; 4]);
    assert_eq!(draw(validated(&driver, "empty-fragment")).unwrap(), [0.25; 4]);
}

#[test]
fn a_written_depth_is_clamped_unless_the_range_is_unrestricted() {
    let (tools, driver) = (need!(Tools::find()), need!(Driver::named("lavapipe-26.2")));
    let mut stages = compile(
        &tools,
        &[
            ("vert", "void main() { COVER }"),
            ("frag", "void main() { gl_FragDepth = (gl_FragCoord.x - 1) * 0.5; }"),
        ],
    );
    // Lavapipe clamps of its own accord, except on such a device.
    let draw = |run: Run, stages| run.guest(depths, (stages, true)).unwrap().unwrap();
    let unclamped = draw(driver.mended().passes("clamp-depth"), stages.clone());
    assert_eq!(unclamped, [-0.25, 0.25, 0.75, 1.25]);
    stages[1].1.code = crate::mended(&tools, &stages[1].1.code, "clamp-depth");
    assert_eq!(draw(driver.bare(), stages), [0.0, 0.25, 0.75, 1.0]);
}
