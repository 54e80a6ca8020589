//! The other stages of the pipeline in which a file's shader is drawn.

use std::collections::BTreeMap;
use std::sync::Mutex;

use ash::vk::ShaderStageFlags;
use vkmend_gpu::Shader;
use vkmend_spirv::Stage::{self, *};
use vkmend_testbed::Tools;

const VERTEX: &str = "#version 450
    layout(location = 0) out vec2 uv;
    layout(location = 1) out vec4 place;
    void main() {
        vec2 corner = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 2;
        gl_Position = vec4(corner * 2 - 1, 0, 1);
        place = vec4(corner * vec2(4, 2), 0, 1);
        uv = place.xy / 16;
    }";
const ONE_TRIANGLE: &str = "#version 450
    layout(vertices = 3) out;
    void main() {
        gl_TessLevelOuter = float[](1, 1, 1, 1);
        gl_TessLevelInner = float[](1, 1);
    }";
const PASS_FACTORS_ON: &str = "#version 450
    layout(triangles) in;
    layout(location = 0) flat out vec4 factors;
    void main() {
        gl_Position = vec4(gl_TessCoord.xy * 4 - 1, 0, 1);
        factors = vec4(gl_TessLevelOuter[0], gl_TessLevelOuter[1], gl_TessLevelOuter[2], gl_TessLevelInner[0]);
    }";
const SHOW_FACTORS: &str = "#version 450
    layout(location = 0) flat in vec4 factors;
    layout(location = 0) out float pixel;
    void main() { pixel = factors[int(gl_FragCoord.x)]; }";
const SHOW_GIVEN: &str = "#version 450
    layout(location = 0) flat in float given;
    layout(location = 0) out float pixel;
    void main() { pixel = given; }";

/// The whole pipeline, with `shader` as its `stage`.
pub(crate) fn around(tools: &Tools, stage: Stage, shader: Shader) -> Vec<(u32, Shader)> {
    static COMPILED: Mutex<BTreeMap<&str, Shader>> = Mutex::new(BTreeMap::new());
    let partners: &[(Stage, &str)] = match stage {
        Vertex | Mesh => &[(Fragment, SHOW_GIVEN)],
        TessellationControl => {
            &[(Vertex, VERTEX), (TessellationEvaluation, PASS_FACTORS_ON), (Fragment, SHOW_FACTORS)]
        }
        TessellationEvaluation => {
            &[(Vertex, VERTEX), (TessellationControl, ONE_TRIANGLE), (Fragment, SHOW_GIVEN)]
        }
        Geometry => &[(Vertex, VERTEX), (Fragment, SHOW_GIVEN)],
        _ => &[(Vertex, VERTEX)],
    };
    let mut compiled = COMPILED.lock().unwrap();
    let partners = partners.iter().map(|&(stage, source)| {
        let compile = || tools.glsl(describe(stage).0, source).into();
        (stage, compiled.entry(source).or_insert_with(compile).clone())
    });
    let stages = partners.chain([(stage, shader)]);
    stages.map(|(stage, shader)| (describe(stage).1.as_raw(), shader)).collect()
}

fn describe(stage: Stage) -> (&'static str, ShaderStageFlags) {
    match stage {
        Vertex => ("vert", ShaderStageFlags::VERTEX),
        TessellationControl => ("tesc", ShaderStageFlags::TESSELLATION_CONTROL),
        TessellationEvaluation => ("tese", ShaderStageFlags::TESSELLATION_EVALUATION),
        Geometry => ("geom", ShaderStageFlags::GEOMETRY),
        Mesh => ("mesh", ShaderStageFlags::MESH_EXT),
        Fragment => ("frag", ShaderStageFlags::FRAGMENT),
        _ => panic!("a {stage:?} shader cannot be run"),
    }
}
