use std::fs;
use std::os::unix::fs::{FileTypeExt, symlink};

use vkmend_formats::ShaderId;
use vkmend_gpu::{Device, Job, Work};
use vkmend_passes::{PassSet, mend};
use vkmend_testbed::{Driver, Outcome, Run, Tools, guest, need, read_spirv};

use crate::{assert_refused, bytes, shader_for};

fn fix(run: &Run, words: &str) -> Outcome {
    run.vkmend(["fix"].into_iter().chain(words.split(' ')))
}

fn mended(code: &[u32]) -> Vec<u32> {
    mend(code, PassSet::DEFAULT, &Default::default()).unwrap().code.unwrap()
}

#[test]
fn it_writes_the_layers_rewrite_from_either_byte_order() {
    let (tools, run, code) = (need!(Tools::find()), Run::new(), shader_for("carry"));
    run.write("little.spv", bytes(&code));
    run.write("big.spv", code.iter().flat_map(|word| word.to_be_bytes()).collect::<Vec<_>>());
    for input in ["little.spv", "big.spv"] {
        let outcome = fix(&run, &format!("{input} -o out/"));
        assert!(outcome.assert_success().stdout.starts_with(&format!("{input}: carry (")));
        let output = read_spirv(run.home().join("out").join(input));
        assert_eq!(output, mended(&code));
        tools.validate(&output).unwrap();
    }
}

#[test]
fn a_module_that_needs_nothing_is_copied() {
    let (run, code) = (Run::new(), shader_for("carry"));
    run.write("in.spv", bytes(&code));
    let outcome = fix(&run, "--passes -carry in.spv -o out.spv");
    assert_eq!(outcome.assert_success().stdout, "in.spv: nothing to mend\n");
    assert_eq!(read_spirv(run.home().join("out.spv")), code);
}

#[test]
fn check_only_reports() {
    let (run, code) = (Run::new(), shader_for("carry"));
    let path = run.write("in.spv", bytes(&code));
    let outcome = fix(&run, "--check in.spv -o in.spv");
    assert!(outcome.code() == Some(1) && outcome.stdout.contains("carry"), "{outcome}");
    assert_eq!(read_spirv(path), code);

    fix(&run, "in.spv -o in.spv").assert_success();
    fix(&run, "--check in.spv").assert_success();
}

#[test]
fn a_module_that_a_pass_cannot_handle_is_written_but_is_not_clean() {
    let (run, mut code) = (Run::new(), shader_for("carry"));
    // The largest id bound, which leaves the pass no id.
    code[3] = 4_194_303;
    run.write("in.spv", bytes(&code));
    for (flags, status) in [("-o out.spv", 0), ("--check", 1)] {
        let outcome = fix(&run, &format!("in.spv {flags}"));
        assert_eq!((outcome.code(), &*outcome.stdout), (Some(status), "in.spv: carry (skipped)\n"));
        assert!(outcome.stderr.contains("id bound"), "{outcome}");
    }
    assert_eq!(read_spirv(run.home().join("out.spv")), code);
}

#[test]
fn a_folder_is_mirrored_and_one_bad_file_does_not_stop_it() {
    let (run, code) = (Run::new(), shader_for("carry"));
    run.write("in/a.spv", "not SPIR-V");
    run.write("in/deep/b.SPV", bytes(&code));
    run.write("in/notes.txt", "");
    symlink("..", run.home().join("in/deep/loop")).unwrap();
    // The second time, the first output is not taken for input.
    for _ in 0..2 {
        assert_refused(&fix(&run, "in -o in/out"), 1, "2 modules, 1 changed, 1 refused");
    }
    assert_eq!(run.command(["find", "in/out", "-type", "f"]).stdout, "in/out/deep/b.SPV\n");
    assert_eq!(read_spirv(run.home().join("in/out/deep/b.SPV")), mended(&code));

    run.write("none/notes.txt", "");
    assert_refused(&fix(&run, "none -o out"), 1, "no *.spv");
}

#[test]
fn bad_input_is_refused_with_its_cause_and_leaves_the_output_alone() {
    let (run, code) = (Run::new(), shader_for("carry"));
    let changed = |index: usize, word| {
        let mut code = code.clone();
        code[index] = word;
        bytes(&code).to_vec()
    };
    let output = run.write("out/out.spv", "earlier");
    for (input, cause) in [
        (changed(5, 0), "word 5"),
        (changed(3, u32::MAX), "word 3"),
        (bytes(&code)[..41].to_vec(), "word 10"),
        (b"".to_vec(), "empty"),
        (b"; SPIR-V\nOpCapability Shader\n".to_vec(), "assembly"),
        (b"#version 450\nvoid main() {}\n".to_vec(), "GLSL"),
        (b"DXBC\0\0\0\0".to_vec(), "DXBC"),
    ] {
        run.write("in.spv", input);
        let outcome = fix(&run, "in.spv -o out/out.spv");
        assert_refused(&outcome, 1, cause);
        assert!(outcome.stderr.starts_with("vkmend: in.spv: "), "{outcome}");
        assert_eq!(fs::read(&output).unwrap(), b"earlier");
    }
    fs::File::create(run.home().join("in.spv")).unwrap().set_len(1 << 32).unwrap();
    assert_refused(&fix(&run, "in.spv -o out/out.spv"), 1, "256 MiB");
    assert_refused(&fix(&run, "absent.spv -o out/out.spv"), 1, "absent.spv");
    assert_refused(&fix(&run, "--passes frxp in.spv --check"), 2, "\"frexp\"");
    assert_eq!(fs::read_dir(run.home().join("out")).unwrap().count(), 1);
}

#[test]
fn a_write_that_fails_half_way_leaves_nothing() {
    let run = Run::new();
    run.write("in.spv", bytes(&shader_for("carry")));
    let script = "trap '' XFSZ; ulimit -f 1; exec \"$0\" fix in.spv -o out/out.spv";
    let outcome = run.command(["sh".into(), "-c".into(), script.into(), vkmend_testbed::vkmend()]);
    assert_refused(&outcome, 1, "cannot write out/out.spv");
    assert_eq!(fs::read_dir(run.home().join("out")).unwrap().count(), 0);
}

#[test]
fn a_link_or_a_pipe_is_written_through() {
    let (run, code) = (Run::new(), shader_for("carry"));
    run.write("in.spv", bytes(&code));
    let real = run.write("real.spv", "");
    symlink(&real, run.home().join("link.spv")).unwrap();
    fix(&run, "in.spv -o link.spv").assert_success();
    assert_eq!(read_spirv(real), mended(&code));

    let pipe = run.home().join("pipe");
    run.command(["mkfifo", "pipe"]).assert_success();
    let reader = std::thread::spawn({
        let pipe = pipe.clone();
        move || read_spirv(pipe)
    });
    fix(&run, "in.spv -o pipe").assert_success();
    assert!(pipe.metadata().unwrap().file_type().is_fifo());
    assert_eq!(reader.join().unwrap(), mended(&code));
}

#[test]
fn standard_output_can_take_the_module_and_then_gets_nothing_else() {
    let (run, code) = (Run::new(), shader_for("carry"));
    run.write("in.spv", bytes(&code));
    for name in ["-", "/dev/stdout"] {
        let mut command = run.prepare([vkmend_testbed::vkmend()]);
        let output = command.args(["fix", "in.spv", "-o", name]).output().unwrap();
        assert_eq!(output.stdout, bytes(&mended(&code)));
        assert!(output.stderr.starts_with(b"in.spv: carry ("));
    }
    assert_refused(&fix(&run, ". -o -"), 1, "folder");
}

#[test]
fn it_takes_rules_and_is_told_what_they_should_match() {
    let (run, code) = (Run::new(), shader_for("idiv"));
    run.write("in.spv", bytes(&code));
    let id = ShaderId::of(&code);
    run.write("id.toml", format!("[[rule]]\nshader = '{id}'\nenable = 'idiv'"));
    run.write("amd.toml", "[[rule]]\nvendor = 0x1002\nenable = 'idiv'");
    let divides =
        |flags: &str| fix(&run, &format!("in.spv --check {flags}")).stdout.contains("idiv");

    assert!(divides("--rules id.toml --passes none"));
    assert!(divides("--rules amd.toml --vendor 0x1002"));
    assert!(divides("--driver turnip --driver-version 22.2.5"));
    assert!(!divides("--driver turnip --driver-version 22.3.0"));
    assert!(!divides("--rules amd.toml"));
    let outcome = fix(&run, "in.spv --check --rules amd.toml");
    assert!(
        outcome.stderr.contains("amd.toml:1: this rule matched nothing: its vendor"),
        "{outcome}"
    );
}

#[test]
fn it_says_which_features_its_output_newly_needs_and_what_it_cannot_do() {
    let (tools, run) = (need!(Tools::pinned()), Run::new());
    let source = "#version 450
        #extension GL_EXT_bfloat16 : require
        layout(binding = 0) buffer B { float x; };
        void main() { x = float(bfloat16_t(x)); }";
    run.write("in.spv", bytes(&tools.glsl("comp", source)));
    let outcome = fix(&run, "--passes bfloat16,subgroup-size=32 in.spv -o out.spv");
    assert_eq!(
        outcome.assert_success().stderr,
        "vkmend: subgroup-size changes no code, and so acts only in the layer\n\
         vkmend: in.spv: the device now needs shaderInt16\n"
    );
    assert_refused(&fix(&run, "--passes subgroup-size=0 in.spv --check"), 2, "1 to 128");
}

#[test]
fn a_pass_gets_its_value_and_one_that_needs_a_pipeline_takes_the_defaults() {
    let (tools, run) = (need!(Tools::find()), Run::new());
    let source = "#version 450
        layout(constant_id = 3) const int step = 4321;
        layout(binding = 0) buffer B { int x; };
        void main() { while (x > 0) x -= step; }";
    run.write("in.spv", bytes(&tools.glsl("comp", source)));
    let outcome = fix(&run, "--passes specialize,cap-loops=1,234 in.spv -o out.spv");
    assert_eq!(outcome.assert_success().stdout, "in.spv: specialize (1), cap-loops=1234 (1)\n");
    assert!(outcome.stderr.contains("specialize took the defaults"), "{outcome}");
    let text = tools.disassemble(&read_spirv(run.home().join("out.spv")));
    assert!(text.contains("OpConstant %int 4321") && text.contains(" 1234"), "{text}");

    // A program may still set the constants of what `all` gives it.
    for (passes, is_specialized) in [("all", false), ("all,+specialize", true)] {
        let outcome = fix(&run, &format!("--passes {passes} in.spv -o out.spv"));
        assert_eq!(
            outcome.assert_success().stdout.contains("specialize"),
            is_specialized,
            "{outcome}"
        );
        assert!(outcome.stderr.contains("left out "), "{outcome}");
        let text = tools.disassemble(&read_spirv(run.home().join("out.spv")));
        assert_eq!(text.contains("SpecId 3"), !is_specialized, "{text}");
    }
}

#[test]
fn it_says_when_repair_would_change_a_module() {
    let (tools, run) = (need!(Tools::find()), Run::new());
    run.write("a.spv", bytes(&tools.compute("OpStore %word_0 %float_1")));
    let report = |line: &str| run.vkmend(line.split(' ')).assert_success().stdout.clone();
    let complaint = |run: &Run, line: &str| {
        let outcome = run.vkmend(line.split(' '));
        assert_eq!(outcome.code(), Some(1), "{outcome}");
        (outcome.stdout.clone(), outcome.stderr.contains(": spirv-val: OpStore Pointer"))
    };
    let mends = "a.spv: it is invalid, and --passes +repair makes it valid\n";
    assert_eq!(complaint(&run, "fix a.spv -o b.spv"), (mends.into(), true));
    let changes = "a.spv: it is invalid, and --passes +repair would change it\n";
    let without_tools = run.clone().env("PATH", "");
    assert_eq!(complaint(&without_tools, "fix a.spv --check"), (changes.into(), false));
    run.write("c.spv", bytes(&tools.compute("OpStore %word_0 %true")));
    let fails = "c.spv: repair (skipped); it is invalid, and repair does not mend it\n";
    assert_eq!(complaint(&run, "fix c.spv -o d.spv --passes repair"), (fails.into(), true));
    assert_eq!(report("fix a.spv -o b.spv --passes +repair"), "a.spv: repair (1)\n");
    assert_eq!(report("fix b.spv --check"), "b.spv: nothing to mend\n");
}

#[test]
fn a_nested_logical_copy_works_with_nothing_but_the_layer() {
    let text = include_str!("../text/copy-logical/slang.spvasm");
    let code = need!(Tools::find()).compute_as(5, text);
    let job =
        Job { work: Work::Dispatch { compute: code.into(), workgroups: 1 }, words: vec![7, 0] };
    for driver in need!(Driver::all()) {
        let words = driver.mended().guest(perform, job.clone()).unwrap();
        assert!(words.is_none_or(|words| words == [7, 7]), "{driver}");
    }
}

guest! {
    fn perform(job: Job) -> Option<Vec<u32>> {
        Device::first().unwrap().perform(&job).unwrap().map(|done| done.words)
    }
}
