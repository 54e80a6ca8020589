//! The pipelines that the tests create.

use std::sync::OnceLock;

use ash::vk::ShaderStageFlags as Stage;
use vkmend_testbed::{Lacking, Tools};

use crate::application::Pipeline;

/// `saturate-casts` rewrites it, and each value of the constant gives code of another size.
const COMPUTE: &str = "
    layout(local_size_x = 64) in;
    layout(constant_id = 0) const uint ROUNDS = 1;
    layout(binding = 0) buffer B { uint data[]; };
    void main() {
        uint x = data[gl_GlobalInvocationID.x];
        [[unroll]] for (uint i = 0; i < ROUNDS; i++) x = x * x + 0x12345678;
        if (x > 7) data[x] = uint(uintBitsToFloat(data[1]));
    }";

/// Its table becomes constants behind the instructions.
const TABLE: &str = "
    layout(binding = 0) buffer B { uint data[]; };
    const uint table[24] = {
        0xc0de0001, 0xc0de0002, 2, 3, 5, 7, 11, 13, 17, 19, 23, 29,
        31, 37, 41, 43, 47, 53, 59, 61, 67, 71, 73, 79 };
    void main() { data[0] = table[data[1]] + 0x12345678; }";

const VERTEX: &str = "
    layout(location = 0) in vec4 position;
    void main() { gl_Position = position * 3.0; }";

const CONTROL: &str = "
    layout(vertices = 3) out;
    void main() {
        gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
        gl_TessLevelOuter[gl_InvocationID] = gl_TessLevelInner[0] = 2.0;
    }";

const EVALUATION: &str = "
    layout(triangles) in;
    void main() { gl_Position = gl_in[0].gl_Position * gl_TessCoord.x; }";

const GEOMETRY: &str = "
    layout(triangles) in;
    layout(points, max_vertices = 1) out;
    void main() { gl_Position = gl_in[1].gl_Position; gl_PointSize = 1.0; EmitVertex(); }";

const FRAGMENT: &str = "
    layout(location = 0) out vec4 color;
    void main() { color = sin(gl_FragCoord); }";

/// Their code depends on the layout, and the vertex shader's on whether it is linked.
const READING_VERTEX: &str = "
    layout(binding = 0) readonly buffer B { vec4 data[]; };
    layout(location = 0) out vec4 shade;
    void main() { gl_Position = data[gl_VertexIndex]; shade = cos(data[1]); }";

const READING_FRAGMENT: &str = "
    layout(binding = 0) readonly buffer B { vec4 data[]; };
    layout(location = 0) out vec4 color;
    void main() { color = data[int(gl_FragCoord.x)]; }";

pub(crate) struct Shaders {
    pub compute: Pipeline,
    pub table: Pipeline,
    pub graphics: Pipeline,
    /// Graphics, with a buffer.
    pub reading: Pipeline,
    /// With tessellation and geometry.
    pub five_stages: Pipeline,
}

impl Shaders {
    pub(crate) fn get() -> Result<&'static Self, Lacking> {
        static SHADERS: OnceLock<Shaders> = OnceLock::new();
        let tools = Tools::find()?;
        Ok(SHADERS.get_or_init(|| {
            let head = "#version 450\n#extension GL_EXT_control_flow_attributes : require\n";
            let stage = |bit: Stage, name, source: &str| {
                (bit.as_raw(), tools.glsl(name, &format!("{head}{source}")))
            };
            let pipeline = |stages| Pipeline { stages, ..Pipeline::default() };
            let vertex = stage(Stage::VERTEX, "vert", VERTEX);
            let fragment = stage(Stage::FRAGMENT, "frag", FRAGMENT);
            Self {
                compute: pipeline(vec![stage(Stage::COMPUTE, "comp", COMPUTE)]),
                table: pipeline(vec![stage(Stage::COMPUTE, "comp", TABLE)]),
                graphics: pipeline(vec![vertex.clone(), fragment.clone()]),
                reading: pipeline(vec![
                    stage(Stage::VERTEX, "vert", READING_VERTEX),
                    stage(Stage::FRAGMENT, "frag", READING_FRAGMENT),
                ]),
                five_stages: pipeline(vec![
                    vertex,
                    stage(Stage::TESSELLATION_CONTROL, "tesc", CONTROL),
                    stage(Stage::TESSELLATION_EVALUATION, "tese", EVALUATION),
                    stage(Stage::GEOMETRY, "geom", GEOMETRY),
                    fragment,
                ]),
            }
        }))
    }

    pub(crate) fn all(&self) -> Vec<Pipeline> {
        [&self.compute, &self.table, &self.graphics, &self.five_stages].map(Clone::clone).into()
    }

    /// `count` pipelines that differ only in a specialization constant.
    pub(crate) fn specialized(&self, count: u32) -> Vec<Pipeline> {
        (1..=count).map(|n| Pipeline { constant: Some(n), ..self.compute.clone() }).collect()
    }
}
