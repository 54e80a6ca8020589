//! What glslang makes of a game's shaders, at several SPIR-V versions, with debug information.

use vkmend_gpu::Device;
use vkmend_passes::{PassSet, mend};
use vkmend_spirv::reflect::Summary;
use vkmend_testbed::{Driver, Tools, guest, need};

use crate::mended;

const VERTEX: &str = "#version 450
    layout(location = 0) out mediump vec4 tint;
    layout(location = 1) out Extra { vec2 uv; };
    void main() {
        vec4 corner;
        corner.xy = vec2(gl_VertexIndex) * 2.0 - 1.0;
        gl_Position = clamp(corner, -1.0, 1.0);
    }";
const FRAGMENT: &str = "#version 450
    layout(location = 0) in mediump vec4 tint;
    layout(location = 0) out vec4 colour;
    void main() { colour.rgb = max(tint.rgb * tint.a + 0.5, 0.0); }";
const BINDLESS: &str = "#version 450
    #extension GL_EXT_nonuniform_qualifier : require
    layout(binding = 0) uniform texture2D textures[];
    layout(binding = 1) uniform sampler linear;
    layout(location = 0) flat in int material;
    layout(location = 0) out vec4 colour;
    vec4 fetch(int index) { return texture(sampler2D(textures[index + 1], linear), vec2(0)); }
    void main() { colour = fetch(nonuniformEXT(material)); }";
const MESH: &str = "#version 450
    #extension GL_EXT_mesh_shader : require
    layout(local_size_x = 3) in;
    layout(triangles, max_vertices = 3, max_primitives = 1) out;
    layout(location = 0) out vec4 tint[];
    shared vec4 corners[3];
    void main() {
        SetMeshOutputsEXT(3, 1);
        uint i = gl_LocalInvocationID.x;
        gl_MeshVerticesEXT[i].gl_Position = tint[i] = corners[i];
    }";

#[test]
fn valid_at_old_and_new_versions() {
    let tools = need!(Tools::pinned());
    let arithmetic = ["invariant-position", "no-contraction", "nan-minmax", "full-precision"];
    let shaders: [(&str, &str, u8, &[&str]); 4] = [
        ("vert", VERTEX, 0, &arithmetic),
        ("frag", BINDLESS, 0, &["non-uniform"]),
        ("comp", include_str!("dirty.comp"), 0, &[]),
        ("mesh", MESH, 4, &["invariant-position"]),
    ];
    for (stage, source, oldest, passes) in shaders {
        // 1.3 changes storage buffers, and 1.4 what an entry point lists.
        for minor in [0, 3, 4, 6].into_iter().filter(|&minor| minor >= oldest) {
            let target = format!("spirv1.{minor}");
            let debug = ["-gVS", "-g"][usize::from(minor % 2)];
            let vulkan = ["vulkan1.0", "vulkan1.3"][usize::from(minor == 6)];
            let options = ["-S", stage, "--target-env", vulkan, "--target-env", &target, debug];
            let mut code = tools.glslang(&options, source);
            for name in passes.iter().chain(&["zero-init", "strip-debug"]) {
                code = mended(&tools, &code, name);
            }
            assert_eq!(Summary::of(&code).unwrap().debug_strings, [""; 0]);
            assert!(!tools.disassemble(&code).contains("NonSemantic"));
        }
    }
}

#[test]
fn the_sampled_image_is_non_uniform() {
    let tools = need!(Tools::find());
    let is_marked = |code: &[u32]| {
        let text = tools.disassemble(code);
        let (id, _) = text.lines().find_map(|line| line.split_once(" = OpSampledImage")).unwrap();
        text.contains(&format!("OpDecorate {id} NonUniform"))
    };
    let code = tools.glsl("frag", BINDLESS);
    assert!(!is_marked(&code));
    assert!(is_marked(&mended(&tools, &code, "non-uniform")));
}

#[test]
fn a_module_that_needs_nothing_is_not_copied() {
    let source = "#version 450
        layout(binding = 0) coherent buffer B { float x; int n; };
        void main() { x = sqrt(x); n += 1; }";
    let tools = need!(Tools::find());
    let code = tools.glslang(&["-S", "comp", "-g0"], source);
    assert_eq!(mend(&code, PassSet::ALL, &Default::default()).unwrap().code, None);
}

guest! {
    fn compile([vertex, fragment, compute]: [Vec<u32>; 3]) {
        let device = Device::first().unwrap();
        device.graphics_pipeline(&vertex, &fragment).unwrap();
        device.compute_pipeline(&compute).unwrap();
    }
}

#[test]
fn every_driver_compiles_the_output() {
    let tools = need!(Tools::find());
    let sources = [("vert", VERTEX), ("frag", FRAGMENT), ("comp", include_str!("dirty.comp"))];
    let shaders = sources.map(|(stage, source)| {
        let code = tools.glsl(stage, source);
        mend(&code, PassSet::ALL, &Default::default()).unwrap().code.unwrap()
    });
    for driver in need!(Driver::all()) {
        let outcome = driver.bare().guest(compile, shaders.clone());
        assert!(!outcome.assert_success().stderr.contains("ERROR"), "{outcome}");
    }
}
