//! The outside tools: `optimize`, `round-trip`, and users' source files.

use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::fs::symlink;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Child;
use std::thread::sleep;
use std::time::Duration;

use vkmend_gpu::Device;
use vkmend_host::process::Task;
use vkmend_host::tools;
use vkmend_spirv::reflect::Summary;
use vkmend_testbed::{Driver, Outcome, Run, Tools, Validation, guest, need, program, read_spirv};

use crate::bytes;

/// Adds `step` to each of the first three words.
fn adder(tools: &Tools, step: u32) -> Vec<u32> {
    let source = format!(
        "#version 450
        layout(binding = 0) buffer B {{ uint words[]; }};
        layout(constant_id = 7) const uint count = 3;
        uint add(uint x) {{ return x + {step}; }}
        void main() {{ for (uint i = 0; i < count; i++) words[i] = add(words[i]); }}"
    );
    tools.glsl("comp", &source)
}

guest! {
    /// Runs the adders of 1, 2, 3...
    fn add(shaders: Vec<Vec<u32>>) {
        let device = Device::first().unwrap();
        for (code, step) in shaders.iter().zip(1..) {
            assert_eq!(device.run(code, &[0, 1, 2, 3], 1).unwrap(), [step, 1 + step, 2 + step, 3]);
        }
    }

    /// The module's length in words, or the error.
    fn compile(name: String) -> Result<usize, String> {
        let source = tools::Source::read(name.as_ref()).map_err(|failure| failure.to_string())?;
        let code = match name.ends_with("spvasm") {
            true => tools::assemble(&source, 0),
            false => tools::Glsl::new(tools::glsl_stage("comp").unwrap()).compile(&source),
        };
        code.map(|code| code.len()).map_err(|failure| failure.to_string())
    }
}

fn adders(tools: &Tools, count: u32) -> Vec<Vec<u32>> {
    (1..=count).map(|step| adder(tools, step)).collect()
}

/// Makes `script` the only `spirv-opt`. It counts its runs in the file `calls`.
fn with_optimizer(run: Run, script: &str) -> Run {
    let calls = run.home().join("calls");
    run.script("bin/spirv-opt", &format!("PATH=/usr/bin:/bin\nprintf x >> {calls:?}\n{script}"));
    run.clone().env("PATH", own_programs(&run))
}

/// A folder for `PATH`, with only what starts a guest.
fn own_programs(run: &Run) -> PathBuf {
    let folder = run.home().join("bin");
    _ = fs::create_dir(&folder);
    _ = symlink("/usr/bin/env", folder.join("env"));
    folder
}

fn calls(run: &Run) -> usize {
    fs::read(run.home().join("calls")).map_or(0, |marks| marks.len())
}

#[track_caller]
fn assert_one_warning(outcome: &Outcome, parts: &[&str]) {
    let lines =
        Vec::from_iter(outcome.assert_success().stderr.lines().filter(|it| it.contains("vkmend")));
    assert!(matches!(lines[..], [one] if parts.iter().all(|it| one.contains(it))), "{outcome}");
}

#[test]
fn each_rewrites_a_shader_that_then_computes_the_same() {
    let (tools, _) = (need!(Tools::find()), need!(program("spirv-cross")));
    let run = need!(Driver::named("lavapipe-25.0")).mended().validation(Validation::Below);
    for passes in ["optimize", "round-trip", "round-trip,optimize"] {
        let run = run.clone().passes(passes).env("VKMEND_LOG", "info");
        let outcome = run.guest(add, adders(&tools, 1));
        for pass in passes.split(',') {
            assert!(
                outcome.assert_success().stderr.contains(&format!("{pass} (1 site)")),
                "{outcome}"
            );
        }
    }
}

#[test]
fn the_entry_point_keeps_its_name_and_the_module_its_version() {
    let (tools, run, _) = (need!(Tools::find()), Run::new(), need!(program("spirv-cross")));
    let source = "#version 450
        layout(location = 2) in vec2 at;
        layout(location = 0) out vec4 colour;
        layout(set = 1, binding = 3) uniform sampler2D image;
        layout(push_constant) uniform P { layout(offset = 16) vec4 tint; };
        void main() { colour = tint * texture(image, at); }";
    let options =
        ["-S", "frag", "--target-env", "spirv1.4", "-e", "PS", "--source-entrypoint", "main"];
    let code = tools.glslang(&options, source);
    run.write("in.spv", bytes(&code));
    let outcome = run.vkmend("fix --passes round-trip,optimize in.spv -o out.spv".split(' '));
    assert!(
        outcome.assert_success().stdout.contains("round-trip (1)") && outcome.stderr.is_empty(),
        "{outcome}"
    );
    let output = read_spirv(run.home().join("out.spv"));
    tools.validate(&output).unwrap();
    assert_eq!((output[1], &*Summary::of(&output).unwrap().entry_points[0].name), (code[1], "PS"));
}

#[test]
fn a_result_is_cached_by_input_and_by_the_tools_version() {
    let (tools, real) = (need!(Tools::find()), need!(program("spirv-opt")));
    let script = format!("exec '{}' \"$@\"", real.display());
    let run = need!(Driver::named("lavapipe-25.0")).mended().passes("optimize");
    let run = with_optimizer(run, &script);
    let calls_after = |count| {
        run.guest(add, adders(&tools, count)).assert_success();
        calls(&run)
    };
    assert_eq!([1, 1, 2].map(calls_after), [1, 1, 2]);
    let _ = with_optimizer(run.clone(), &format!("{script} # upgraded"));
    assert_eq!(calls_after(2), 4);

    for entry in fs::read_dir(run.home().join(".cache/vkmend/tools")).unwrap() {
        fs::write(entry.unwrap().path(), "damaged").unwrap();
    }
    assert_eq!([1, 1].map(calls_after), [5, 5]);
}

#[test]
fn a_tool_that_is_missing_or_fails_or_hangs_costs_one_warning_and_the_originals_run() {
    let shaders = adders(&need!(Tools::find()), 5);
    let driver = need!(Driver::named("lavapipe-25.0"));
    let run = || driver.mended().passes("optimize");
    let bare_path = run();
    let outcome =
        bare_path.clone().env("PATH", own_programs(&bare_path)).guest(add, shaders.clone());
    assert_one_warning(&outcome, &["not installed", "package spirv-tools"]);
    for (script, cause) in [
        ("echo 'error: out of luck' >&2; exit 1", "out of luck"),
        ("kill -KILL $$", "did not say why"),
        ("echo nonsense > vkmend-output", "in its output"),
    ] {
        let outcome = with_optimizer(run(), script).guest(add, shaders.clone());
        assert_one_warning(&outcome, &[cause, "package spirv-tools"]);
    }

    let run = with_optimizer(run(), "exec sleep 999").env("VKMEND_TOOL_TIMEOUT", "0.3");
    assert_one_warning(
        &run.guest(add, shaders.clone()),
        &["did not finish", "package spirv-tools"],
    );
    let hangs = fs::read_dir(run.home().join(".cache/vkmend/tools")).unwrap().count();
    let before = calls(&run);
    assert_one_warning(&run.guest(add, shaders[..3].to_vec()), &["did not finish"]);
    assert_eq!((hangs, calls(&run)), (3, before));
}

#[test]
fn an_output_with_another_interface_is_not_used() {
    let tools = need!(Tools::find());
    let source = "#version 450
        layout(location = 0) in vec4 shade;
        layout(location = 0) out vec4 colour; layout(location = 1) out float depth;
        layout(binding = 1) uniform U { vec4 tint; };
        layout(constant_id = 7) const float gain = 2;
        void main() { colour = shade * tint * gain; }";
    for (from, to, difference) in [
        ("binding = 1", "binding = 2", "differs in set 0, binding 2"),
        ("{ vec4 tint", "{ layout(offset = 16) vec4 tint", "differs in set 0, binding 1"),
        ("0) in", "3) in", "differs in the input at location 3"),
        ("layout(location = 1) out", "", "lacks the output at location 1"),
        ("layout(constant_id = 7)", "", "lacks specialization constant 7"),
        ("gain = 2", "gain = 3", "differs in specialization constant 7"),
        ("* gain", "* gain * float(sqrt(double(shade.x)))", "needs shaderFloat64"),
    ] {
        let run = Run::new();
        run.write("in.spv", bytes(&tools.glsl("frag", source)));
        let other = run.write("other.spv", bytes(&tools.glsl("frag", &source.replace(from, to))));
        let run = with_optimizer(run, &format!("cp '{}' vkmend-output", other.display()));
        let outcome = run.vkmend("fix --passes optimize in.spv -o out.spv".split(' '));
        assert_one_warning(&outcome, &[difference, "package spirv-tools"]);
        assert_eq!(outcome.stdout, "in.spv: optimize (skipped)\n");
    }
}

#[test]
fn run_serves_a_program_that_cannot_see_the_tools() {
    let tools = need!(Tools::find());
    let run = need!(Driver::named("lavapipe-25.0")).bare();
    // Too long for a socket's address.
    let run = run.clone().env("XDG_CACHE_HOME", run.home().join("c".repeat(120)));
    let game = run.guest_line(add, adders(&tools, 2));
    let hidden = format!("PATH={}", own_programs(&run).display());
    // With the tools in sight, the layer also does without the command.
    for change in [[&*hidden, "XDG_CACHE_HOME=/proc/nowhere"], ["-u", "VKMEND_TOOLS"]] {
        let call = "run --passes optimize --log info -- env".split(' ').chain(change);
        let outcome = run.vkmend(call.map(Into::into).chain(game.clone()));
        let log = &outcome.assert_success().stderr;
        assert_eq!(log.matches("optimize (1 site)").count(), 2, "{outcome}");
    }
    let sockets = run.home().join("c".repeat(120)).join("vkmend/sockets");
    assert_eq!(sockets.metadata().unwrap().permissions().mode() & 0o777, 0o700);
    assert_eq!(fs::read_dir(sockets).unwrap().count(), 1);
}

#[test]
fn a_source_compiles_however_it_was_saved_and_a_mistake_has_its_file_and_line() {
    let (_, run) = (need!(Tools::find()), Run::new());
    let compile = |name: &str, bytes: &[u8]| {
        run.write(Path::new("my work").join(name), bytes);
        run.guest(compile, format!("my work/{name}")).unwrap()
    };
    let glsl = "#version 450\nvoid main() {\n  int x = 1;\n}\n";
    let assembly = "OpCapability Shader\nOpMemoryModel Logical GLSL450\n%1 = OpTypeVoid\n\
                    %2 = OpTypeFunction %1\n%3 = OpFunction %1 None %2\nOpFunctionEnd\n";
    for (name, text, from, to) in
        [("a.comp", glsl, "= 1", "= y"), ("a.spvasm", assembly, "OpTypeVoid", "OpTypeVoyd")]
    {
        let clean = compile(name, text.as_bytes()).unwrap();
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let utf_16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(
            [compile(name, windows.as_bytes()), compile(name, &utf_16)],
            [Ok(clean), Ok(clean)]
        );

        let error = compile(name, windows.replace(from, to).as_bytes()).unwrap_err();
        assert!(error.starts_with(&format!("my work/{name}:3: ")), "{error}");
        assert!(compile(name, &utf_16[2..]).unwrap_err().contains("not text"));
    }
}

/// It starts an optimizer that waits for the file `go`. Gives that one's pid too.
fn start_with_waiting_tool(run: &Run, line: &[OsString]) -> (Child, i32) {
    let home = run.home().display().to_string();
    // A script's shell would clear its own mask.
    let script = format!(
        "#!/usr/bin/awk -f\nBEGIN {{
            while ((getline line < \"/proc/self/status\") > 0) print line > \"{home}/status.new\"
            close(\"{home}/status.new\")
            system(\"/bin/mv {home}/status.new {home}/status\")
            while (system(\"test -e {home}/status -a ! -e {home}/go && /bin/sleep 0.02\") == 0) {{}}
            exit system(\"/bin/cp vkmend-input vkmend-output\")
        }}"
    );
    let run = with_optimizer(run.clone(), "");
    run.write("bin/spirv-opt", script);
    let mut command = run.prepare(line);
    let said = fs::File::create(run.home().join("said")).unwrap();
    let child =
        command.stdout(said.try_clone().unwrap()).stderr(said).process_group(0).spawn().unwrap();
    let status = run.home().join("status");
    until(|| status.exists());
    let status = fs::read_to_string(status).unwrap();
    assert!(status.contains("SigBlk:\t0000000000000000"), "{status}");
    (child, status.lines().find_map(|it| it.strip_prefix("Pid:\t")?.parse().ok()).unwrap())
}

#[track_caller]
fn until(is_so: impl Fn() -> bool) {
    assert!((0..6000).inspect(|_| sleep(Duration::from_millis(10))).any(|_| is_so()));
}

#[test]
fn a_tool_blocks_no_signal_and_ends_with_whoever_started_it() {
    let (shaders, _) = (adders(&need!(Tools::find()), 1), need!(program("awk")));
    // The command starts it, and then the layer itself.
    for unset in ["NOTHING", "VKMEND_TOOLS"] {
        let run = need!(Driver::named("lavapipe-25.0")).mended().passes("optimize");
        let line =
            [vec!["env".into(), "-u".into(), unset.into()], run.guest_line(add, shaders.clone())];
        let (mut child, tool) = start_with_waiting_tool(&run, &line.concat());
        child.kill().unwrap();
        child.wait().unwrap();
        until(|| Task::read(tool).is_none_or(|tool| tool.is_zombie()));
    }
}

#[test]
fn a_pause_is_not_taken_for_a_tools_hang() {
    let (shaders, _) = (adders(&need!(Tools::find()), 1), need!(program("awk")));
    let run = need!(Driver::named("lavapipe-25.0")).mended().passes("optimize");
    let run = run.env("VKMEND_TOOL_TIMEOUT", "2");
    let (mut child, _) = start_with_waiting_tool(&run, &run.guest_line(add, shaders));
    // SAFETY: the call touches no memory.
    let signal = |number| unsafe { libc::killpg(child.id().cast_signed(), number) };
    signal(libc::SIGSTOP);
    sleep(Duration::from_millis(2100));
    signal(libc::SIGCONT);
    run.write("go", "");
    assert!(child.wait().unwrap().success());
    let said = fs::read_to_string(run.home().join("said")).unwrap();
    assert!(!said.contains("vkmend:"), "{said}");
}

#[test]
fn an_output_whose_interface_is_only_spelled_otherwise_is_used() {
    let tools = need!(Tools::find());
    let used = |run: Run, code: &[u32], pass: &str| {
        run.write("in.spv", bytes(code));
        let outcome = run.vkmend(["fix", "--passes", pass, "in.spv", "-o", "out.spv"]);
        assert_eq!(outcome.assert_success().stdout, format!("in.spv: {pass} (1)\n"), "{outcome}");
    };
    // GLSL cannot give an output a stride.
    let strided = "OpEntryPoint Vertex %main \"main\"
        OpDecorate %Pair ArrayStride 16
        OpDecorate %pair Location 0
        %Pair = OpTypeArray %float %uint_2
        %ones = OpConstantComposite %Pair %float_1 %float_1
        %pair = OpVariable %ptr_Output_Pair Output
        OpStore %pair %ones";
    need!(program("spirv-cross"));
    used(Run::new(), &tools.compute(strided), "round-trip");

    let original = "#version 450
        layout(location = 0) out Both { vec2 a, b; };
        struct S { vec2 at; int count; };
        layout(binding = 0) uniform U { S s; };
        void main() { a = s.at; b = vec2(s.count); }";
    let regrouped = "#version 450
        layout(location = 0) out vec2 both[2];
        layout(binding = 0) uniform U { float x, y; uint count; };
        void main() { both = vec2[](vec2(x, y), vec2(int(count))); }";
    let run = Run::new();
    let other = run.write("other.spv", bytes(&tools.glsl("vert", regrouped)));
    let run = with_optimizer(run, &format!("cp '{}' vkmend-output", other.display()));
    used(run, &tools.glsl("vert", original), "optimize");
}
