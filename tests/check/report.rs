//! `report` makes a small case of a driver's fault, and `replay` tells the drivers that have it.

use std::ffi::OsString;
use std::fs;

use vkmend_gpu::{Device, Job, Work};
use vkmend_imitation::{Fault, imitate};
use vkmend_spirv::Stage;
use vkmend_testbed::{Driver, Outcome, Run, Tools, guest, need, program, read_spirv};

use crate::buried::{MARK, buried, filler, with_extended_multiply};
use crate::{call, partners};

guest! {
    fn attempt(jobs: Vec<Job>) {
        let device = Device::first().unwrap();
        jobs.iter().for_each(|job| _ = device.perform(job));
    }
}

fn dispatch(code: Vec<u32>) -> Job {
    Job {
        work: Work::Dispatch { compute: code.into(), workgroups: 1 },
        words: (1..=64).map(|it| it * 0x0123_4567 % 100_003).collect(),
    }
}

fn draw(tools: &Tools, stage: Stage, code: Vec<u32>) -> Work {
    Work::Draw { stages: partners::around(tools, stage, code.into()), width: 2, height: 2 }
}

fn deep(tools: &Tools, statement: &str, around: usize) -> Vec<u32> {
    tools.glsl("comp", &buried(&mut fastrand::Rng::with_seed(7), "Words", statement, around))
}

fn extended(tools: &Tools, code: &[u32]) -> Vec<u32> {
    tools.assemble_as(code[1].to_le_bytes()[1], &with_extended_multiply(&tools.disassemble(code)))
}

/// The page, and the reduced shader's text, which is valid and short.
#[track_caller]
fn report(run: &Run, flags: &str, job: Job) -> (String, String) {
    let outcome =
        call(run, &format!("report -o case {flags}"), &run.guest_line(attempt, vec![job]));
    assert_eq!(outcome.code(), Some(0), "{outcome}");
    let (folder, tools) = (run.home().join("case"), Tools::find().unwrap());
    let (page, code) = (
        fs::read_to_string(folder.join("report.md")).unwrap(),
        read_spirv(folder.join("reduced.spv")),
    );
    let text = tools.disassemble(&code);
    assert!(tools.validate(&code).is_ok() && text.lines().count() <= 60, "{page}\n{text}");
    assert!(
        !page.contains(run.home().to_str().unwrap())
            && page.contains("property of the program's makers"),
        "{page}"
    );
    (page, text)
}

fn replay(on: &Run, reporter: &Run) -> Outcome {
    on.vkmend([OsString::from("replay"), reporter.home().join("case").into()])
}

#[track_caller]
fn shows_only_on(run: &Run, sound: &Driver) {
    let [here, there] = [replay(run, run), replay(&sound.bare(), run)];
    assert_eq!([here.code(), there.code()], [Some(1), Some(0)], "{here}\n{there}");
}

#[test]
fn a_buried_crash_replays_on_its_driver_alone() {
    let ([old, new], tools) = (["radv-20.3", "radv-25.0"].map(Driver::named), need!(Tools::find()));
    let (run, new) = (need!(old).bare().env("PRIVATE_TOKEN", "sesame"), need!(new));
    let (page, text) =
        report(&run, "--passes none", dispatch(extended(&tools, &deep(&tools, MARK, 80))));
    assert!(text.contains("OpUMulExtended") && !text.contains("OpLoopMerge"), "{text}");
    assert!(
        page.contains("`--passes +carry` avoids it") && page.contains("libvulkan_radeon.so"),
        "{page}"
    );
    assert!(page.contains("RADV_FORCE_FAMILY=") && !page.contains("sesame"), "{page}");
    shows_only_on(&run, &new);
    assert!(
        fs::read(run.home().join("case/pipeline.foz")).unwrap().starts_with(b"\x81FOSSILIZEDB")
    );
}

/// vkmend is asked to stop when it has validated so many modules.
fn interrupted(run: Run, calls: u32) -> Run {
    let real = program("spirv-val").unwrap();
    let count = format!("echo >> ~/calls; [ $(wc -l < ~/calls) = {calls} ] && kill -TERM $PPID");
    run.script("bin/spirv-val", &format!("{count}\nexec {real:?} \"$@\""));
    let path = [run.home().join("bin"), real.with_file_name(""), "/usr/bin".into()];
    run.env("PATH", std::env::join_paths(path).unwrap())
}

#[test]
fn an_interruption_keeps_the_best_so_far() {
    let (run, tools) = (need!(Driver::named("radv-20.3")).bare(), need!(Tools::find()));
    let run = interrupted(run, 12);
    let job = dispatch(extended(&tools, &deep(&tools, MARK, 80)));
    let outcome = call(&run, "report -o case --passes none", &run.guest_line(attempt, vec![job]));
    assert!(outcome.assert_success().stdout.contains("before it was interrupted"), "{outcome}");
    let [original, reduced] =
        ["original", "reduced"].map(|it| read_spirv(run.home().join(format!("case/{it}.spv"))));
    assert!(tools.validate(&reduced).is_ok() && (400..original.len()).contains(&reduced.len()));
    assert_eq!(replay(&run, &run).code(), Some(1));
}

#[test]
fn a_compiler_that_hangs_is_reported() {
    let (driver, tools) = (need!(Driver::named("lavapipe-26.2")), need!(Tools::find()));
    let run = imitate(driver.bare(), &[Fault::HangOnBitCount]);
    let job = dispatch(deep(&tools, "mediump int n = bitCount(v); u += n;", 0));
    let (page, text) = report(&run, "--passes none --timeout 4 --hang-after 1", job);
    assert!(text.contains("OpBitCount") && page.contains("does not finish in 1 s"), "{page}");
    assert_eq!(replay(&run, &run).code(), Some(1));
}

#[test]
fn a_crash_that_waits_for_the_dispatch_is_reported() {
    let ([faulty, sound], tools) =
        (["lavapipe-25.0", "lavapipe-26.2"].map(Driver::named), need!(Tools::find()));
    let nest = "if (word[at] < v) { word[at]++;".repeat(90) + &"}".repeat(90);
    let run = interrupted(need!(faulty).bare(), 4);
    let line = run.guest_line(attempt, vec![dispatch(deep(&tools, &nest, 0))]);
    let outcome = call(&run, "report -o case --passes none", &line);
    let page = fs::read_to_string(run.home().join("case/report.md")).unwrap_or_default();
    assert!(page.contains("SIGSEGV") && page.contains("only at a dispatch"), "{outcome}");
    shows_only_on(&run, &need!(sound));
}

#[test]
fn a_crash_in_a_graphics_pipeline_is_reduced_to_its_stage() {
    let ([old, new], tools) = (["radv-20.3", "radv-25.0"].map(Driver::named), need!(Tools::find()));
    let (run, rng) = (need!(old).bare(), &mut fastrand::Rng::with_seed(1));
    let fragment = format!(
        "#version 450\n#extension GL_EXT_shader_explicit_arithmetic_types : require
        layout(location = 0) out float color; uint twice(uint x) {{ return x + x + 1; }}
        void main() {{ uint u = uint(gl_FragCoord.x), v = uint(gl_FragCoord.y); float f = 1, g = 2;
        {} if (v > 3) {{ {MARK} }} {} color = f + g + u + v; }}",
        filler(rng, 10),
        filler(rng, 10)
    );
    let fragment = extended(&tools, &tools.glsl("frag", &fragment));
    let work = draw(&tools, Stage::Fragment, fragment.clone());
    let (_, text) = report(&run, "--passes none", Job { work, words: vec![0] });
    assert!(text.contains("OpEntryPoint Fragment") && text.contains("OpUMulExtended"), "{text}");
    assert_eq!(read_spirv(run.home().join("case/original.spv")), fragment);
    shows_only_on(&run, &need!(new));
}

#[test]
fn a_refusal_is_reduced_and_a_pass_that_causes_one_is_owned_up_to() {
    let (driver, tools) = (need!(Driver::named("lavapipe-26.2")), need!(Tools::find()));
    let run = imitate(driver.bare(), &[Fault::RefusesShiftedSigns]);
    let (page, text) =
        report(&run, "--passes none", dispatch(deep(&tools, "u += uint(int(v) >> 3);", 20)));
    assert!(
        text.contains("OpShiftRightArithmetic")
            && page.starts_with("On lavapipe")
            && page.contains("VK_ERROR_UNKNOWN"),
        "{page}"
    );
    shows_only_on(&run, &driver);

    let (page, _) =
        report(&run, "--passes idiv", dispatch(deep(&tools, "u += uint(int(u) / int(v | 1));", 0)));
    assert!(page.starts_with("This is vkmend's fault") && page.contains("(idiv)"), "{page}");
}

#[test]
fn a_planted_miscompile_of_a_vertex_shader_becomes_a_kernel() {
    let (driver, tools) = (need!(Driver::named("lavapipe-26.2")), need!(Tools::find()));
    let (run, rng) =
        (imitate(driver.bare(), &[Fault::WrongOperation]), &mut fastrand::Rng::with_seed(2));
    let vertex = format!(
        "#version 450\nlayout(set = 1, binding = 0) uniform U {{ mat2 m; uvec4 w; }} given[4];
        layout(location = 0) flat out float sum; uint twice(uint x) {{ return x + x + 1; }}
        void main() {{ uint u = gl_VertexIndex + 5, v = given[1].w.x; float f = 1, g = given[0].m[0][1];
        {} u += bitCount(v); {} sum = float((u + v) & 0xffff);
        gl_Position = vec4(gl_VertexIndex == 1 ? 3 : -1, gl_VertexIndex == 2 ? 3 : -1, 0, 1); }}",
        filler(rng, 6),
        filler(rng, 3)
    );
    let work = draw(&tools, Stage::Vertex, tools.glsl("vert", &vertex));
    let (page, text) = report(&run, "--passes none", Job { work, words: vec![0] });
    assert!(
        text.contains("OpBitCount") && text.contains("GLCompute") && page.contains("OpBitCount of"),
        "{page}"
    );
    shows_only_on(&run, &driver);
    let compiler = replay(&need!(Driver::named("radv-25.0")).bare(), &run);
    assert!(compiler.code() == Some(2) && compiler.stderr.contains("only compiles"), "{compiler}");
}

#[test]
fn a_real_miscompile_of_a_loop_is_dug_out() {
    let ([faulty, sound], tools) =
        (["lavapipe-26.2", "swiftshader"].map(Driver::named), need!(Tools::find()));
    let (run, statement) = (
        need!(faulty).bare(),
        "{ uint n = 0; for (uint i = 0xFFFFFFFDu; i >= 4u; i++) n++; u += n; }",
    );
    let (page, text) = report(&run, "--passes none", dispatch(deep(&tools, statement, 8)));
    assert!(
        text.matches("OpLoopMerge").count() == 1
            && page.contains("+wrapping-loops")
            && page.contains(", not "),
        "{page}"
    );
    shows_only_on(&run, &need!(sound));
}

#[test]
fn a_miscompile_of_a_type_that_is_only_stored_becomes_a_kernel() {
    let ([faulty, sound], tools) =
        (["lavapipe-22.3", "lavapipe-26.2"].map(Driver::named), need!(Tools::find()));
    let source = "#version 460
        #extension GL_EXT_shader_16bit_storage : require
        #extension GL_EXT_spirv_intrinsics : require
        spirv_execution_mode(extensions = [\"SPV_KHR_float_controls\"], capabilities = [4467], 4462, 16);
        layout(binding = 0) buffer B { double wide; float16_t narrow; };
        void main() { narrow = float16_t(wide); }";
    let job = Job { words: vec![1, 0x40ee_6a00, 0], ..dispatch(tools.glsl("comp", source)) };
    let run = need!(faulty).bare();
    let (page, text) = report(&run, "--passes none", job);
    assert!(text.contains("OpFConvert") && page.contains("+round-once"), "{page}");
    shows_only_on(&run, &need!(sound));
}

#[test]
fn an_invalid_shader_is_the_programs_fault() {
    let (driver, tools) = (need!(Driver::named("lavapipe-26.2")), need!(Tools::find()));
    let run = imitate(driver.bare(), &[Fault::RefusesShiftedSigns]);
    let text = tools.disassemble(&deep(
        &tools,
        "u += uint(int(v) >> 3) + uint(uint64_t(u) * v >> 32);",
        0,
    ));
    let code = tools.assemble_as(3, &text.replace("OpCapability Int64", ""));
    let outcome =
        call(&run, "report -o case --passes none", &run.guest_line(attempt, vec![dispatch(code)]));
    let page = fs::read_to_string(run.home().join("case/report.md")).unwrap_or_default();
    assert!(
        page.starts_with("This is the program's fault") && page.contains("spirv-val: `"),
        "{outcome}"
    );
}

#[test]
fn a_sound_run_gives_no_report_and_another_folder_is_left_alone() {
    let (run, tools) = (need!(Driver::named("lavapipe-26.2")).bare(), need!(Tools::find()));
    let line = run.guest_line(attempt, vec![dispatch(deep(&tools, "", 0))]);
    let outcome = call(&run, "report -o case", &line);
    assert!(outcome.code() == Some(1) && outcome.stdout.contains("Nothing to report"), "{outcome}");
    assert!(!run.home().join("case").exists());

    let own = run.write("case/report.md", "mine");
    let outcome = call(&run, "report -o case", &line);
    assert!(outcome.code() == Some(2) && outcome.stderr.contains("is not a report"), "{outcome}");
    assert_eq!(
        (fs::read_to_string(own).unwrap().as_str(), replay(&run, &run).code()),
        ("mine", Some(2))
    );
}
