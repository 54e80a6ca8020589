use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Stdio};

use vkmend_testbed::{Driver, LAYER, Loader, Run, Validation, need, vkmend};

use crate::{assert_refused, layers};

#[test]
fn it_ends_as_the_program_did() {
    let shell = |script| Run::new().vkmend(["run", "--", "sh", "-c", script]);
    let plain = shell("echo out; echo err >&2; exit 7");
    assert_eq!((plain.code(), &*plain.stdout, &*plain.stderr), (Some(7), "out\n", "err\n"));
    assert_eq!(shell("kill -ABRT $$").status.signal(), Some(libc::SIGABRT));
    assert_refused(&Run::new().vkmend(["run", "--", "no-such-game"]), 127, "no-such-game");
    assert_refused(&Run::new().vkmend(["run", "--", "/dev/null"]), 126, "/dev/null");
}

#[test]
fn arguments_reach_the_program_as_they_are() {
    let call = ["run", "printf", "[%s]", "--passes", "--", "a b", "$HOME", ""];
    assert_eq!(Run::new().vkmend(call).assert_success().stdout, "[--passes][--][a b][$HOME][]");
}

#[test]
fn a_request_to_stop_reaches_the_program() {
    let run = Run::new().mended();
    let script = "trap 'exit 42' TERM; echo ready; while :; do sleep 0.05; done";
    let mut child = run.prepare(["sh", "-c", script]).stdout(Stdio::piped()).spawn().unwrap();
    BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    Command::new("sh").args(["-c", &format!("kill {}", child.id())]).status().unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(42));
}

#[test]
fn each_flag_sets_its_variable_and_every_path_becomes_absolute() {
    let run = Run::new().env("VKMEND_PASSES", "none").env("VKMEND_DUMP", "from variable");
    run.write("swap/rules.toml", "version = 1");
    let flags = "--passes -carry --rules swap/rules.toml --log info --log-file log \
                 --replace swap --code store";
    let outcome = run.vkmend(format!("run {flags} -- env").split(' '));
    let variable = |name: &str| {
        let mut lines = outcome.assert_success().stdout.lines();
        lines.find_map(|line| line.strip_prefix(name)?.strip_prefix('=')).unwrap()
    };
    assert_eq!((variable("VKMEND_PASSES"), variable("VKMEND_LOG")), ("-carry", "info"));
    for (name, path) in [
        ("VKMEND_RULES", "swap/rules.toml"),
        ("VKMEND_LOG_FILE", "log"),
        ("VKMEND_DUMP", "from variable"),
        ("VKMEND_REPLACE", "swap"),
        ("VKMEND_CODE", "store"),
    ] {
        assert_eq!(Path::new(variable(name)), run.home().join(path));
        // Steam's container shows what is in this list, if it exists.
        assert!(variable("PRESSURE_VESSEL_FILESYSTEMS_RW").split(':').any(|p| p == variable(name)));
        assert!(run.home().join(path).exists(), "{name}");
    }
}

#[test]
fn the_layer_is_found_from_any_folder_though_home_is_relative() {
    let run = Run::new().env("HOME", "here").env_remove("XDG_CACHE_HOME");
    let folders = run.vkmend(["run", "printenv", "XDG_DATA_DIRS"]).stdout;
    let ours = folders.rsplit(':').next().unwrap();
    assert!(Path::new(ours).starts_with(run.home().join("here/.cache")), "{folders}");
}

#[test]
fn a_log_pipe_that_nobody_reads_holds_nothing_up() {
    let run = Run::new();
    run.command(["mkfifo", "pipe"]).assert_success();
    run.vkmend(["run", "--log-file", "pipe", "true"]).assert_success();
}

#[test]
fn a_mistake_is_refused_before_the_program_starts() {
    let call = |run: Run, flags: &str| {
        let outcome = run.vkmend(format!("run {flags} echo started").split_whitespace());
        assert_eq!(outcome.stdout, "");
        outcome
    };
    assert_refused(&call(Run::new(), "--passes frexp,cary"), 2, "\"carry\"");
    assert_refused(&call(Run::new().passes("+idvi"), ""), 1, "\"idiv\"");
    assert_refused(&call(Run::new(), "--rules absent.toml"), 1, "absent.toml");
    assert_refused(&call(Run::new(), "--replace absent"), 1, "absent");
}

#[test]
fn it_needs_no_install_and_keeps_the_users_layers() {
    need!(vkmend_testbed::path("validation"));
    let driver = need!(Driver::named("lavapipe-22.3"));
    for loader in [Loader::System, Loader::Current] {
        let run = driver.mended().loader(loader).validation(Validation::Below);
        let (inserted, libraries) = run.guest(layers, ()).unwrap();
        for name in [LAYER, "VK_LAYER_KHRONOS_validation"] {
            assert_eq!(
                inserted.iter().filter(|line| line.contains(name)).count(),
                1,
                "{inserted:?}"
            );
        }
        assert!(Path::new(&libraries[0]).starts_with(run.home().join(".cache")));
    }
    let run = Run::new().mended().env("XDG_DATA_DIRS", "/a:/b");
    assert!(run.command(["printenv", "XDG_DATA_DIRS"]).stdout.starts_with("/a:/b:"));
}

#[test]
fn its_own_layer_runs_once_when_a_copy_is_installed() {
    let driver = need!(Driver::named("lavapipe-22.3"));
    for loader in [Loader::System, Loader::Current] {
        let run = driver.bare().loader(loader);
        run.vkmend(["install"]).assert_success();
        let (inserted, libraries) = run.mended().guest(layers, ()).unwrap();
        assert_eq!((inserted.len(), libraries.len()), (1, 1), "{inserted:?} {libraries:?}");
        assert!(libraries[0].contains(".cache"), "{loader:?}: {libraries:?}");
    }
}

#[test]
fn it_outweighs_the_loaders_switches_but_not_its_own() {
    let driver = need!(Driver::named("lavapipe-26.2"));
    let loads = |name, value| driver.mended().env(name, value).guest(layers, ()).unwrap().1.len();
    assert_eq!(loads("VK_LOADER_LAYERS_DISABLE", "~implicit~"), 1);
    assert_eq!(loads("VK_IMPLICIT_LAYER_PATH", "/nowhere"), 1);
    assert_eq!(loads("DISABLE_VKMEND", "1"), 0);
}

#[test]
fn the_binary_alone_is_enough_and_repairs_its_cache() {
    let run = need!(Driver::named("lavapipe-22.3")).bare();
    // In a child: a fork by another test would inherit our open copy, which could then not run.
    run.command(["cp".into(), vkmend(), ".".into()]).assert_success();
    let start = ["./vkmend", "run", "--"].map(Into::into);
    let line = [&start[..], &run.guest_line(layers, ())].concat();
    run.command(&line).assert_success();

    let library = run.clone().mended().guest(layers, ()).unwrap().1.remove(0);
    fs::write(&library, "damaged").unwrap();
    assert_eq!(run.mended().guest(layers, ()).unwrap().1, [library]);
}
