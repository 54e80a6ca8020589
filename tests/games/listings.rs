//! What lavapipe cannot show, in the machine code that RADV makes.

use vkmend_gpu::{Job, Work};
use vkmend_testbed::{Driver, Run, Tools, need};

/// The lines of RADV's disassembly, for all stages.
fn listing(run: Run, passes: &str, work: Work) -> Vec<String> {
    let jobs = [(passes.into(), Job { work, words: vec![0] })];
    // Culling in the vertex shader would add arithmetic of RADV's own.
    let outcome = run.env("RADV_DEBUG", "shaders,nonggc").jobs(&jobs, 20).remove(0);
    let is_code = |line: &&str| line.starts_with('\t') && line.contains(" ; ");
    let lines = Vec::from_iter(outcome.stderr.lines().filter(is_code).map(|it| it.trim().into()));
    assert!(outcome.value.is_some() && !lines.is_empty(), "{outcome}");
    lines
}

/// A depth pre-pass, and the pass after it, which has another use for the product.
#[test]
fn invariant_position_gives_two_shaders_the_same_depth() {
    const VERTEX: &str = "#version 450
        layout(binding = 0) readonly buffer B { float scale, offset; };
        layout(location = 0) out float lift;
        void main() {
            float height = (gl_VertexIndex + 1.3) * scale;
            gl_Position = vec4(0, 0, height + offset, 1);
            precise float kept = LIFT;
            lift = kept;
        }";
    const FRAGMENT: &str = "#version 450
        layout(location = 0) in float lift;
        layout(location = 0) out float pixel;
        void main() { pixel = lift; }";
    let (tools, driver) = (need!(Tools::find()), need!(Driver::named("radv-25.0")));
    let fragment = tools.glsl("frag", FRAGMENT);
    let vertices = ["0", "height"].map(|lift| tools.glsl("vert", &VERTEX.replace("LIFT", lift)));
    let fused = |run: Run| {
        vertices.clone().map(|vertex| {
            let (vertex, fragment) = (vertex.into(), fragment.clone().into());
            let work = Work::draw(vertex, fragment, [4, 2]);
            let lines = listing(run.clone(), "invariant-position", work);
            lines.iter().any(|line| line.starts_with("v_fma") || line.starts_with("v_mad_f32"))
        })
    };
    assert_eq!(fused(driver.bare()), [true, false]);
    assert_eq!(fused(driver.mended()), [false, false]);
}

/// `glc` takes a load past the caches that only some compute units share, and `s_waitcnt_vscnt`
/// holds the barrier until the stores are done.
#[test]
fn coherent_passes_by_the_caches_in_both_memory_models() {
    const SOURCE: &str = "#version 450
        MODEL
        layout(local_size_x = 256) in;
        layout(binding = 0) buffer B { uint own[256], mirrored[256]; };
        void main() {
            uint i = gl_LocalInvocationIndex;
            own[i] = i;
            barrier();
            mirrored[i] = own[255 - i];
        }";
    let (tools, driver) = (need!(Tools::find()), need!(Driver::named("radv-25.0")));
    for model in ["", "#pragma use_vulkan_memory_model"] {
        let code = tools.glsl("comp", &SOURCE.replace("MODEL", model));
        let signs = |run| {
            let work = Work::Dispatch { compute: code.clone().into(), workgroups: 1 };
            let lines = listing(run, "coherent", work);
            let has =
                |start, part| lines.iter().any(|it| it.starts_with(start) && it.contains(part));
            [has("buffer_load", " glc"), has("s_waitcnt_vscnt", "")]
        };
        assert_eq!([driver.bare(), driver.mended()].map(signs), [[false; 2], [true; 2]], "{model}");
    }
}
