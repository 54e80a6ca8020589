//! A program cannot tell `vkmend run` from its absence, and starts whatever is wrong with the disk.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Lines};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdout, Stdio};
use std::time::Duration;

use libc::{SIGKILL, SIGTERM, SIGUSR1, SIGWINCH};
use vkmend_testbed::{Driver, Outcome, Run, need, program, vkmend};

use crate::{assert_refused, layers};

/// Runs a script of bash in which `$vkmend` is the command.
fn shell(run: &Run, script: &str) -> Outcome {
    let run = run.clone().env("vkmend", vkmend()).env("TMPDIR", run.home());
    run.time_limit(Duration::from_secs(60)).command(["bash", "-c", script])
}

/// A script under `vkmend run`, in a process group of its own.
struct Game(Child, Lines<BufReader<ChildStdout>>);

impl Game {
    fn start(run: &Run, flags: &[&str], script: &str) -> Self {
        let mut command = run.prepare([vkmend()]);
        command.arg("run").args(flags).args(["--", "bash", "-c", script]);
        let mut child = command.stdout(Stdio::piped()).process_group(0).spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let mut game = Self(child, lines);
        assert_eq!(game.line().as_deref(), Some("ready"));
        game
    }

    fn line(&mut self) -> Option<String> {
        self.1.next().map(Result::unwrap)
    }

    /// `sign` is 1 for `run` alone, and -1 for its group.
    fn signal(&self, sign: i32, number: i32) {
        // SAFETY: the child leads the group and has not been reaped, so the id is still its own.
        unsafe { libc::kill(sign * self.0.id().cast_signed(), number) };
    }
}

#[test]
fn the_program_inherits_the_signals_that_were_ignored() {
    for ignored in ["", "trap '' CHLD PIPE HUP;", "trap '' XFSZ TERM;"] {
        let [bare, under] = ["", "$vkmend run --"].map(|before| {
            let script =
                format!("{ignored} exec {before} grep -E '^Sig(Ign|Blk)' /proc/self/status");
            shell(&Run::new(), &script).assert_success().stdout.clone()
        });
        assert_eq!(bare, under);
    }
}

#[test]
fn each_signal_arrives_once_whether_it_was_sent_to_run_or_to_the_group() {
    let script = "for s in TERM USR1 WINCH; do trap \"echo $s\" $s; done; mkfifo idle
        echo ready; for _ in {1..600}; do read -t 0.1 <>idle; done";
    let run = Run::new();
    let mut game = Game::start(&run, &[], script);
    for _ in 0..5 {
        for (sign, number, name) in
            [(-1, SIGTERM, "TERM"), (1, SIGTERM, "TERM"), (1, SIGUSR1, "USR1")]
        {
            game.signal(sign, number);
            assert_eq!(game.line().as_deref(), Some(name));
            // `run` takes its signals in order, so a second copy would come before this.
            game.signal(1, SIGWINCH);
            assert_eq!(game.line().as_deref(), Some("WINCH"));
        }
    }
    game.signal(1, SIGKILL);
    game.0.wait().unwrap();
}

#[test]
fn killing_run_kills_the_program() {
    let run = Run::new();
    let script = "mkfifo idle; echo ready; read -t 30 <>idle; echo orphaned";
    let mut game = Game::start(&run, &[], script);
    game.signal(1, SIGKILL);
    assert_eq!(game.line(), None);
    game.0.wait().unwrap();
}

#[test]
fn with_wait_it_ends_as_the_game_that_a_launcher_left_and_not_with_wineserver() {
    let script = r#"cp "$(command -v sleep)" wineserver
        $vkmend run --wait -- bash -c '
            setsid ./wineserver 100 & echo $! >server
            (setsid bash -c "sleep 0.5; echo played; exit 7" &)'
        echo "ended with $?"; kill "$(cat server)""#;
    assert_eq!(shell(&Run::new(), script).assert_success().stdout, "played\nended with 7\n");
}

#[test]
fn with_wait_a_signal_reaches_the_game_that_a_launcher_left() {
    let game = "trap 'exit 42' TERM; while [ -e /proc/$1 ]; do sleep 0.05; done; echo ready
        for _ in {1..600}; do sleep 0.05; done";
    let run = Run::new().env("game", game);
    let mut game = Game::start(&run, &["--wait"], r#"setsid bash -c "$game" game $$ &"#);
    game.signal(-1, SIGTERM);
    assert_eq!(game.0.wait().unwrap().code(), Some(42));
}

#[test]
fn the_layer_is_unpacked_elsewhere_if_the_cache_will_not_do() {
    let driver = need!(Driver::named("radv-25.0"));
    for home in [&b"/dev/null"[..], b"a:b", b"caf\xe9"] {
        let run = driver.mended().env_remove("XDG_CACHE_HOME");
        let run = run.clone().env("HOME", run.home().join(OsStr::from_bytes(home)));
        let run = run.clone().env("TMPDIR", run.home());
        let libraries = run.guest(layers, ()).unwrap().1;
        let spare = run.home().join("vkmend-").display().to_string();
        assert!(libraries.len() == 1 && libraries[0].starts_with(&spare), "{libraries:?}");
    }
}

#[test]
fn with_no_place_for_the_layer_run_starts_the_program_and_the_others_refuse() {
    let run = Run::new().env("XDG_CACHE_HOME", "/dev/null");
    // SAFETY: the call takes no argument.
    let spare = run.home().join(format!("vkmend-{}", unsafe { libc::geteuid() }));
    fs::create_dir(&spare).unwrap();
    fs::set_permissions(&spare, fs::Permissions::from_mode(0o777)).unwrap();
    let outcome = shell(&run, "$vkmend run echo started");
    assert_refused(&outcome, 0, "runs without the layer: cannot unpack");
    assert_eq!((&*outcome.stdout, fs::read_dir(spare).unwrap().count()), ("started\n", 0));
    for verb in ["bisect -- echo started", "probe"] {
        let run = run.clone().on(&need!(Driver::named("radv-25.0")));
        assert_refused(&shell(&run, &format!("$vkmend {verb}")), 1, "cannot unpack");
    }

    let full_disk = shell(&Run::new(), "ulimit -f 100; $vkmend run echo started");
    assert_refused(&full_disk, 0, "File too large");
    assert_eq!(full_disk.stdout, "started\n");
}

#[test]
fn a_noexec_cache_is_passed_over_and_doctor_knows_a_noexec_install() {
    need!(program("bwrap"));
    let run = need!(Driver::named("radv-25.0")).bare();
    let script = "mkdir .cache .local
        bwrap --dev-bind / / --unshare-user --uid 0 --cap-add CAP_SYS_ADMIN sh -ec '
            for folder in .cache .local; do mount -t tmpfs -o noexec none $folder; done
            $vkmend install; $vkmend doctor'";
    let chart = shell(&run, script).stdout;
    let spare = format!("vkmend run   the layer loads from {}/vkmend-0/", run.home().display());
    assert!(chart.contains(&spare), "{chart}");
    assert!(
        chart.contains("PROBLEM: the layer does not load") && chart.contains("noexec"),
        "{chart}"
    );
}

#[test]
fn a_warning_that_cannot_be_written_stops_nothing() {
    let run = Run::new().env("XDG_STATE_HOME", "/dev/null");
    let closed = std::io::pipe().unwrap().1;
    for stderr in [Stdio::from(File::create("/dev/full").unwrap()), closed.into()] {
        let mut command = run.prepare([vkmend()]);
        let output = command.args(["run", "echo", "started"]).stderr(stderr).output().unwrap();
        assert_eq!((output.status.code(), &*output.stdout), (Some(0), &b"started\n"[..]));
    }
}
