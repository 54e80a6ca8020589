//! Polyfills, from the user's file to the driver's results.

use std::ffi::OsString;

use vkmend_formats::ShaderId;
use vkmend_gpu::{Device, Job, Work};
use vkmend_host::env;
use vkmend_testbed::{Driver, Outcome, Run, Tools, guest, need};

use crate::{assert_refused, bytes};

const ADD_TEN: &str = "#version 460\nuint OpBitCount(uint x) { return x + 10; }\n";

guest! {
    /// Prints the first pixel.
    fn draw((vertex, fragment): (Vec<u32>, Vec<u32>)) {
        let work = Work::draw(vertex.into(), fragment.into(), [2, 2]);
        let done = Device::first().unwrap().perform(&Job { work, words: vec![0] }).unwrap();
        println!("level {:.3}", f32::from_bits(done.unwrap().pixels[0]));
    }

    /// Prints what each shader makes of a 3, and fails unless that is as expected.
    fn compute((shaders, expected): (Vec<Vec<u32>>, Vec<Option<u32>>)) {
        let device = Device::first().unwrap();
        let results = Vec::from_iter(shaders.iter().map(|code| device.run(code, &[3], 1).unwrap()[0]));
        println!("results {results:?}");
        assert!(expected.iter().zip(results).all(|(expected, it)| expected.is_none_or(|right| right == it)));
    }
}

/// Adds `number` to the count of a word's bits.
fn counter(tools: &Tools, number: u32) -> Vec<u32> {
    let main = format!("void main() {{ word = bitCount(word) + {number}; }}");
    tools.glsl(
        "comp",
        &format!("#version 450\nlayout(binding = 0) buffer B {{ uint word; }};\n{main}"),
    )
}

fn with(run: &Run, flags: &str, program: &[OsString]) -> Outcome {
    run.vkmend(flags.split(' ').chain(["--"]).map(OsString::from).chain(program.to_vec()))
}

#[track_caller]
fn assert_prints(outcome: &Outcome, text: &str) {
    assert!(outcome.stdout.contains(text), "{text}? {outcome}");
}

#[test]
fn the_manuals_steps_cure_the_level_query_of_lavapipe_20() {
    let (tools, run) = (need!(Tools::find()), need!(Driver::named("lavapipe-20.3")).bare());
    let shader =
        |stage, source: &str| tools.glslang(&["-S", stage], &format!("#version 450\n{source}"));
    let vertex = "void main() { gl_Position = vec4(gl_VertexIndex & 1, gl_VertexIndex >> 1, 0, 1) * vec4(4, 4, 0, 1) - vec4(1, 1, 0, 0); }";
    let fragment = "layout(set = 1, binding = 1) uniform sampler2D levels;
        layout(location = 0) out float level;
        void main() { level = textureQueryLod(levels, gl_FragCoord.xy * 6 / 64).y; }";
    let fragment = shader("frag", fragment);
    let program = run.guest_line(draw, (shader("vert", vertex), fragment.clone()));
    assert_prints(&with(&run, "run --dump shaders", &program), "level 2.562");

    let manual = include_str!("../../docs/polyfills.md");
    run.write("lod.glsl", manual.split("```").nth(1).unwrap().strip_prefix("glsl").unwrap());
    let checked = run.vkmend("fix --polyfill lod.glsl --check shaders".split(' '));
    assert_prints(&checked, &format!("{}.spv: polyfill (1)", ShaderId::of(&fragment)));
    assert_prints(&with(&run, "run --polyfill lod.glsl", &program), "level 2.585");
}

#[test]
fn the_file_turns_the_pass_on_and_lists_and_rules_narrow_it() {
    let (tools, run) = (need!(Tools::find()), need!(Driver::named("lavapipe-25.0")).bare());
    let shaders = vec![counter(&tools, 100), counter(&tools, 200)];
    run.write("ten.glsl", ADD_TEN);
    let rule =
        format!("[[rule]]\nshader = \"{}\"\ndisable = \"polyfill\"", ShaderId::of(&shaders[0]));
    run.write("rules.toml", rule);
    let program = run.guest_line(compute, (shaders, Vec::new()));
    for (flags, results) in [
        ("", "[113, 213]"),
        (" --passes carry", "[113, 213]"),
        (" --passes all", "[113, 213]"),
        (" --passes none", "[102, 202]"),
        (" --passes -polyfill", "[102, 202]"),
        (" --rules rules.toml", "[102, 213]"),
    ] {
        assert_prints(&with(&run, &format!("run --polyfill ten.glsl{flags}"), &program), results);
    }
}

#[test]
fn bisect_finds_the_shader_that_needs_it() {
    let (tools, run) = (need!(Tools::find()), need!(Driver::named("lavapipe-25.0")).bare());
    let shaders = Vec::from_iter((0..3).map(|it| counter(&tools, it)));
    let culprit = ShaderId::of(&shaders[1]);
    run.write("ten.glsl", ADD_TEN);
    let program = run.guest_line(compute, (shaders, vec![None, Some(14)]));
    let outcome = with(&run, "bisect --polyfill ten.glsl --passes -polyfill", &program);
    assert_prints(&outcome, &format!("shader = \"{culprit}\"\nenable = \"polyfill\""));
}

#[test]
fn the_layer_takes_spirv_and_names_a_function_that_matched_nothing() {
    let (tools, run) = (need!(Tools::find()), need!(Driver::named("lavapipe-25.0")).mended());
    let source = format!("{ADD_TEN} float Tan(float x) {{ return x; }} void main() {{}}");
    let path =
        run.write("ten.spv", bytes(&tools.glslang(&["-S", "comp", "--keep-uncalled"], &source)));
    let input = (vec![counter(&tools, 0)], vec![Some(13)]);
    let outcome = run.clone().env(env::POLYFILL, path).guest(compute, input);
    let warnings = Vec::from_iter(outcome.assert_success().stderr.lines());
    assert!(
        matches!(warnings[..], [one] if one.ends_with("the polyfill f32 Tan(f32) matched no instruction")),
        "{outcome}"
    );

    let variable =
        format!("{}={}", env::POLYFILL, run.write("cut.spv", "\x03\x02\x23\x07").display());
    let program = run.guest_line(compute, (vec![counter(&tools, 0)], vec![Some(2)]));
    let outcome = run.command(["env".into(), variable.into()].into_iter().chain(program));
    assert!(
        outcome.assert_success().stderr.contains("cut.spv: the module ends inside its header"),
        "{outcome}"
    );
}

#[test]
fn a_mistake_in_the_file_is_named_before_the_program_starts() {
    need!(Tools::find());
    for (source, cause) in [
        ("float Sin(float x) {\n return y; }", "mine.glsl:3: 'y' : undeclared identifier"),
        (
            "float sine(float x) { return x; }",
            "nothing calls sine, and no instruction has that name; the nearest is Sin",
        ),
        ("vec2 after_ImageQueryLOD(vec2 x) { return x; }", "the nearest is after_OpImageQueryLod"),
        ("float OpFConver(double x) { return 1; }", "the nearest is OpFConvert"),
        ("float after_Sin(int x) { return 1; }", "after_Sin must first take the driver's result"),
        (
            "float Determinant(mat2 m) { return 1; }",
            "must take and return only scalars and vectors",
        ),
        (
            "float bias = 1; float f() { return bias; } float Sin(float x) { return f(); }",
            "Sin uses a resource, a built-in or a global variable that is not const: bias",
        ),
        (
            "layout(binding = 0) uniform sampler2D t; float Sin(float x) { return textureLod(t, vec2(x), 0).r; }",
            "Sin uses a resource",
        ),
        ("", "no function is named for an instruction"),
    ] {
        let run = Run::new();
        run.write("mine.glsl", format!("#version 460\n{source}"));
        let outcome = run.vkmend("run --polyfill mine.glsl -- echo started".split(' '));
        assert_refused(&outcome, 1, cause);
        assert_eq!(outcome.stdout, "");
    }
}

#[test]
fn a_file_may_have_a_main_or_only_seem_to() {
    let run = Run::new();
    run.write("in.spv", bytes(&counter(&need!(Tools::find()), 1)));
    for rest in [
        "// Its domain (all words) has no main().",
        "#if 0\nvoid main() {}\n#endif",
        "uint remain(uint x) { return x; }\nuint OpNot(uint x) { return remain(x); }",
        "void main /* its own */ () {}",
    ] {
        run.write("mine.glsl", format!("{ADD_TEN}{rest}"));
        let outcome = run.vkmend("fix --polyfill mine.glsl in.spv -o out.spv".split(' '));
        assert_prints(&outcome, "polyfill (1)");
    }
}

#[test]
fn a_pipe_is_refused() {
    for name in ["pipe.spv", "pipe.glsl"] {
        let run = Run::new();
        run.command(["mkfifo", name]).assert_success();
        assert_refused(&run.vkmend(["run", "--polyfill", name, "--", "true"]), 1, "regular file");
    }
}

#[test]
fn a_function_for_doubles_and_halves_rounds_once() {
    let (tools, run) = (need!(Tools::find()), need!(Driver::named("lavapipe-22.3")).bare());
    let head = "#version 460\n#extension GL_EXT_shader_explicit_arithmetic_types : require\n";
    let function = "float16_t OpFConvert(double x) {
        uvec2 u = unpackDouble2x32(x);
        return float16_t(packDouble2x32(uvec2(0, u.y | uint(u.x != 0))));
    }";
    run.write("fix.glsl", format!("{head}{function}"));
    // Just above the tie between 1 and the next half.
    let shader = "layout(binding = 0) buffer B { uint word; };
        void main() { word = packFloat2x16(f16vec2(packDouble2x32(uvec2(word, 0x3ff00200)), 0)); }";
    let program =
        run.guest_line(compute, (vec![tools.glsl("comp", &format!("{head}{shader}"))], Vec::new()));
    assert_prints(&with(&run, "run --passes none", &program), &format!("[{}]", 0x3c00));
    assert_prints(
        &with(&run, "run --passes polyfill --polyfill fix.glsl", &program),
        &format!("[{}]", 0x3c01),
    );
}
