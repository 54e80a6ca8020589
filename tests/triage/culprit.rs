//! What `vkmend run` says when a program ends inside the driver's compiler.

use std::ffi::{OsString, c_void};
use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Stdio};
use std::sync::Barrier;
use std::time::{Duration, Instant};
use std::{fs, thread};

use vkmend_formats::ShaderId;
use vkmend_gpu::{Device, vk};
use vkmend_host::record;
use vkmend_testbed::{Driver, Outcome, Run, Tools, guest, need, read_spirv, vkmend};

use crate::program::{Siblings, compile, crasher};
use crate::{bisect_until, call, in_shell};

/// The ids that a report lists.
pub(crate) fn named(report: &str) -> Vec<ShaderId> {
    let words = report.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    words.filter(|word| word.len() == 16).flat_map(str::parse).collect()
}

/// Runs the suggested command that starts with `vkmend VERB`, as if it were pasted.
fn follow(run: &Run, report: &str, verb: &str) -> Outcome {
    let start = format!("  vkmend {verb} ");
    let line = report.lines().find(|line| line.starts_with(&start)).expect(report);
    let script = format!("PATH=\"$(dirname \"$1\"):$PATH\"; {line}");
    run.command(in_shell(&script, &[vkmend().into()]))
}

#[test]
fn one_crash_among_ten_thousand_shaders_is_named_on_the_first_run() {
    let run = need!(Driver::named("radv-20.3")).bare().passes("none");
    let game = run.guest_line(compile, (Siblings::new(&need!(Tools::find())), 1, 9_999, crasher()));
    let outcome = run.vkmend(call("run", &game));
    assert!(outcome.crashed(), "{outcome}");
    assert_eq!(named(&outcome.stderr), [ShaderId::of(&crasher())], "{outcome}");
    assert!(outcome.stderr.contains("died inside the compiler of radv 20.3.5"), "{outcome}");
    assert!(!outcome.stderr.contains("invalid"), "{outcome}");
}

#[test]
fn the_suggested_commands_lead_to_the_code_and_the_cure() {
    let run = need!(Driver::named("radv-20.3")).bare();
    let game = run.guest_line(compile, (Siblings::new(&need!(Tools::find())), 1, 5, crasher()));
    // A launcher that changes folder, hides the crash, and needs quoting.
    let launcher = in_shell("cd / && \"$@\"; test $? = 0 # it's $(odd)", &game);
    let first = run.vkmend(call("run --passes none", &launcher));
    assert_eq!(first.code(), Some(1), "{first}");

    let id = ShaderId::of(&crasher());
    let dumped = run.home().join(format!("shaders/{id}.spv"));
    let second = follow(&run, &first.stderr, "run");
    assert!(second.stderr.contains(&format!("{id}  compute  {}", dumped.display())), "{second}");
    assert_eq!(read_spirv(dumped), crasher());

    let search = follow(&run, &second.stderr, "bisect");
    let rule = &search.assert_success().stdout;
    assert!(rule.contains(&format!("+carry for {id}")) && rule.contains("\"radv\""), "{search}");
    run.write("cure.toml", &search.stdout);
    let cured = run.vkmend(call("run --passes none --rules cure.toml", &launcher));
    assert!(!cured.assert_success().stderr.contains("vkmend"), "{cured}");
}

#[test]
fn the_report_says_what_had_changed_the_shader_and_how_to_try_without() {
    let run = need!(Driver::named("radv-20.3")).bare();
    let game = run.guest_line(compile, (Siblings::new(&need!(Tools::find())), 1, 0, crasher()));
    let report = run.vkmend(call("run --passes no-optimization", &game)).stderr;
    let changed = format!("vkmend had changed {}: ", ShaderId::of(&crasher()));
    assert!(report.contains(&changed) && report.contains("no-optimization.\n"), "{report}");
    assert!(report.contains("without:\n  DISABLE_VKMEND=1 vkmend run --passes no-"), "{report}");
    assert!(!run.vkmend(call("run --passes none", &game)).stderr.contains("had changed"));
}

#[test]
fn the_culprit_alone_is_named_when_many_threads_compile() {
    let run = need!(Driver::named("radv-20.3")).bare().passes("none");
    let game = run.guest_line(compile, (Siblings::new(&need!(Tools::find())), 8, 40, crasher()));
    let shaders = named(&run.vkmend(call("run", &game)).stderr);
    assert_eq!(shaders, [ShaderId::of(&crasher())]);
}

#[test]
fn under_steam_the_report_is_saved_for_doctor_and_gives_launch_options() {
    let run = need!(Driver::named("radv-20.3")).bare().env("SteamAppId", "480");
    let game = run.guest_line(compile, (Siblings::new(&need!(Tools::find())), 1, 0, crasher()));
    // Proton exits with 0 whatever became of the game.
    run.vkmend(call("run --passes none", &in_shell("\"$@\"; true", &game))).assert_success();

    let chart = run.vkmend(["doctor"]).stdout;
    assert!(chart.contains(&ShaderId::of(&crasher()).to_string()), "{chart}");
    let options = format!("{} bisect --step --passes none -- %command%\n", vkmend().display());
    let report = format!("report -o {}/report --passes none -- %command%\n", run.home().display());
    assert!(chart.contains(&options) && chart.ends_with(&report), "{chart}");
}

guest! {
    fn crash_after_compiling(code: Vec<u32>) {
        let device = Device::first().unwrap();
        let _pipeline = device.compute_pipeline(&code).unwrap();
        std::process::abort()
    }

    fn hang_while_compiling(code: Vec<u32>) {
        stay_inside_the_driver(&Device::first().unwrap(), &code, &Barrier::new(1));
    }

    /// Ends while another thread compiles: by `_exit`, by a fault, or by hanging until it is stopped.
    fn end_beside_a_compile((code, how): (Vec<u32>, String)) {
        let (device, inside) = (Device::first().unwrap(), Barrier::new(2));
        thread::scope(|scope| {
            if how == "hang" {
                thread::sleep(LONG);
            }
            scope.spawn(|| stay_inside_the_driver(&device, &code, &inside));
            inside.wait();
            match &*how {
                // SAFETY: it ends the process.
                "exit" => unsafe { libc::_exit(0) },
                "fault" => std::process::abort(),
                _ => println!("stuck"),
            }
        });
    }
}

/// Longer than any compile that is not stuck.
const LONG: Duration = Duration::from_millis(4500);

/// The allocator that the driver is given never returns.
fn stay_inside_the_driver(device: &Device, code: &[u32], inside: &Barrier) {
    extern "system" fn never(
        inside: *mut c_void,
        _: usize,
        _: usize,
        _: vk::SystemAllocationScope,
    ) -> *mut c_void {
        // SAFETY: the caller waits for us, and so keeps the barrier.
        unsafe { &*inside.cast::<Barrier>() }.wait();
        thread::sleep(LONG);
        println!("stuck");
        loop {
            thread::park();
        }
    }
    let allocator = vk::AllocationCallbacks::default().pfn_allocation(Some(never));
    let allocator = allocator.user_data(std::ptr::from_ref(inside).cast_mut().cast());
    let info = vk::ShaderModuleCreateInfo::default().code(code);
    // SAFETY: the info is valid, and the driver gets no further than its first allocation.
    unsafe { device.raw().create_shader_module(&info, Some(&allocator)) }.unwrap();
}

const UNTRACED: &str = "outside any call that compiles. A driver may also compile later";

#[test]
fn a_compile_on_another_thread_is_not_blamed_for_an_exit_or_a_crash() {
    let run = need!(Driver::named("radv-22.3")).bare();
    for launcher in ["exec \"$@\"", "\"$@\" 2>/dev/null; exit $?"] {
        let said = |how: &str| {
            let game = run.guest_line(end_beside_a_compile, (crasher(), how.into()));
            run.vkmend(call("run", &in_shell(launcher, &game))).stderr
        };
        assert_eq!(said("exit"), "");
        assert!(said("fault").contains(UNTRACED), "{}", said("fault"));
    }
}

#[test]
fn a_compile_on_another_thread_is_not_blamed_for_a_hang() {
    let run = need!(Driver::named("radv-22.3")).bare();
    let game = run.guest_line(end_beside_a_compile, (crasher(), "hang".into()));
    let report = interrupt(start_hanging(&run, &game));
    assert!(report.contains(UNTRACED) && named(&report).is_empty(), "{report}");
}

#[test]
fn a_crash_elsewhere_blames_no_shader_and_leaves_nothing_behind() {
    let run = need!(Driver::named("radv-22.3")).mended();
    let outcome = run.guest(crash_after_compiling, crasher());
    assert!(outcome.crashed() && outcome.stderr.contains(UNTRACED), "{outcome}");
    assert!(outcome.stderr.contains("vkmend had changed 1 of its shaders"), "{outcome}");
    assert_eq!(run.command(["find", ".local/state", "-name", "*.record"]).stdout, "");
}

/// Starts `vkmend run` in a process group of its own, and waits for the program to hang.
fn start_hanging(run: &Run, game: &[OsString]) -> Child {
    let line: Vec<OsString> = [vec![vkmend().into()], call("run", game)].concat();
    let mut command = run.prepare(line);
    let mut child =
        command.stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().ends_with("stuck")));
    child
}

fn signal_group(child: &Child, signal: i32) {
    // SAFETY: the child leads the group and has not been reaped, so the id is still its own.
    unsafe { libc::killpg(child.id().cast_signed(), signal) };
}

/// What `run` says when it is asked to stop.
fn interrupt(mut child: Child) -> String {
    signal_group(&child, libc::SIGTERM);
    let mut report = String::new();
    child.stderr.take().unwrap().read_to_string(&mut report).unwrap();
    assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGTERM));
    report
}

#[test]
fn an_interrupted_hang_is_named() {
    let run = need!(Driver::named("radv-22.3")).bare();
    let report = interrupt(start_hanging(&run, &run.guest_line(hang_while_compiling, crasher())));
    assert_eq!(named(&report), [ShaderId::of(&crasher())], "{report}");
    assert!(report.contains("was interrupted") && report.contains("bisect --timeout"), "{report}");
}

#[test]
fn doctor_makes_the_report_of_a_run_that_was_killed_with_its_game() {
    let run = need!(Driver::named("radv-22.3")).bare();
    let mut child = start_hanging(&run, &run.guest_line(hang_while_compiling, crasher()));
    assert!(!run.vkmend(["doctor"]).stdout.contains("last report"));
    signal_group(&child, libc::SIGKILL);
    child.wait().unwrap();

    let folder = fs::read_dir(run.home().join(".local/state/vkmend/runs")).unwrap().next();
    let (folder, start) = (folder.unwrap().unwrap().path(), Instant::now());
    while record::read(&folder).unwrap()[0].running && start.elapsed().as_secs() < 20 {
        thread::sleep(Duration::from_millis(10));
    }
    let chart = run.vkmend(["doctor"]).stdout;
    assert!(chart.contains(&ShaderId::of(&crasher()).to_string()), "{chart}");
    assert!(!folder.exists());
}

#[test]
fn bisect_names_the_shader_of_a_hang_that_no_pass_cures() {
    // No pass changes it, and there is no other setting and no tool to try, so one run is enough.
    let run = need!(Driver::named("lavapipe-25.0")).bare().passes("no-optimization");
    std::os::unix::fs::symlink("/usr/bin/env", run.home().join("env")).unwrap();
    let run = run.clone().env("PATH", run.home());
    let code = need!(Tools::find()).compute("");
    let game = run.guest_line(hang_while_compiling, code.clone());
    let outcome = bisect_until(&run, "--timeout", &game, "stuck", 6);
    assert_eq!((outcome.code(), &*outcome.stdout), (Some(1), ""), "{outcome}");
    assert!(outcome.stderr.contains("ran out of time") && outcome.stderr.contains("no pass helps"));
    assert_eq!(named(&outcome.stderr), [ShaderId::of(&code)], "{outcome}");
    assert_eq!(read_spirv(outcome.stderr.split_whitespace().last().unwrap()), code);
}

#[test]
fn a_program_runs_even_if_no_record_can_be_kept() {
    let outcome = Run::new().env("XDG_STATE_HOME", "/dev/null").vkmend(["run", "echo", "ran"]);
    assert_eq!(outcome.assert_success().stdout, "ran\n");
    assert_eq!(outcome.stderr.lines().count(), 1, "{outcome}");
}
