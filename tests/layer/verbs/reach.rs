//! Programs that are hard to reach: stopped, dead, sandboxed, or with odd folders.

use std::ffi::{OsStr, OsString};
use std::io::BufRead;
use std::os::unix::ffi::OsStrExt;
use std::time::Duration;
use std::{fs, thread};

use vkmend_gpu::Device;
use vkmend_testbed::{Driver, Tools, guest, need, program};

use super::edit::{RED, TURN_RED, with_editor};
use super::tiles::Wall;
use super::{Dialogue, PIPELINES};
use crate::support::{installed, sound};

fn signal(pid: &str, number: i32) {
    unsafe { libc::kill(pid.parse().unwrap(), number) };
}

/// Those of the programs that listen in the wall's home.
fn pids(wall: &Wall) -> Vec<String> {
    let sockets = fs::read_dir(wall.run.home().join(".cache/vkmend/live")).unwrap();
    let names = sockets.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.map(|name| name.split('-').next().unwrap().into()).collect()
}

#[test]
fn a_verb_says_that_its_program_is_stopped_and_another_is_still_reached() {
    let [mut first, mut second] =
        [need!(Wall::new(PIPELINES, 4, 99)), need!(Wall::new(PIPELINES, 1, 99))];
    first.start("--live");
    let pid = pids(&first).remove(0);
    let mut hunt = Dialogue::start(&first, "hunt");
    hunt.question().unwrap();
    signal(&pid, libc::SIGSTOP);
    hunt.answer("y");
    let mut said = String::new();
    while !said.contains("waiting") && hunt.said.read_line(&mut said).unwrap() > 0 {}

    let alone = first.run.vkmend(["shaders"]);
    second.run = second.run.clone().env("XDG_CACHE_HOME", first.run.home().join(".cache"));
    second.start("--live");
    let other = first.run.vkmend(["shaders"]);
    signal(&pid, libc::SIGCONT);

    let stopped = format!("(process {pid}) is stopped");
    assert!(said.contains(&format!("{stopped}; waiting")), "{said}");
    assert!(alone.code() == Some(1) && alone.stderr.contains(&stopped), "{alone}");
    assert!(!alone.stderr.contains("no program is live"), "{alone}");
    assert_eq!(other.assert_success().stdout.lines().count(), 3, "{other}");
    assert!(hunt.question().is_some());
    hunt.child.kill().unwrap();
    hunt.output();
}

guest! {
    /// Once a verb waits for it, it leaves a helper that no fork handler has run in.
    fn die_during_a_request(code: Vec<u32>) {
        let device = Device::first().unwrap();
        let _pipeline = device.compute_pipeline(&code).unwrap();
        fs::write("started", "").unwrap();
        let pause = || thread::sleep(Duration::from_millis(10));
        while !fs::exists("die").unwrap() {
            pause();
        }
        unsafe {
            if libc::syscall(libc::SYS_clone, libc::SIGCHLD, 0, 0, 0, 0) == 0 {
                while libc::access(c"die".as_ptr(), libc::F_OK) == 0 {
                    pause();
                }
            }
            libc::kill(libc::getpid(), libc::SIGKILL);
        }
    }
}

#[test]
fn a_verb_notices_the_death_of_a_program_whose_helper_has_its_socket() {
    let code = sound(&need!(Tools::find()), "comp");
    let run = installed(need!(Driver::named("radv-25.0")).bare()).env("VKMEND_LIVE", "1");
    let mut game = run.prepare(run.guest_line(die_during_a_request, code)).spawn().unwrap();
    while !run.home().join("started").exists() {
        assert!(game.try_wait().unwrap().is_none());
        thread::sleep(Duration::from_millis(10));
    }
    let threads = || fs::read_dir(format!("/proc/{}/task", game.id())).unwrap().flatten();
    let is_serving =
        |it: fs::DirEntry| fs::read(it.path().join("comm")).is_ok_and(|it| it == b"vkmend-serve\n");
    let hunt = thread::scope(|scope| {
        let hunt =
            scope.spawn(|| run.clone().time_limit(Duration::from_secs(60)).vkmend(["shaders"]));
        while !threads().any(is_serving) {
            thread::sleep(Duration::from_millis(10));
        }
        thread::sleep(Duration::from_millis(100));
        run.write("die", "");
        hunt.join().unwrap()
    });
    game.wait().unwrap();
    let is_noticed = ["has ended", "no program is live"].iter().any(|it| hunt.stderr.contains(it));
    assert!(hunt.code() == Some(1) && is_noticed, "{hunt}");
}

#[test]
fn without_a_cache_or_with_paths_that_are_not_utf_8_a_program_is_reached() {
    let (mut wall, _) = (need!(Wall::new(PIPELINES, 1, 99)), need!(program("spirv-cross")));
    let home = wall.run.home();
    let folder = home.join(OsStr::from_bytes(b"caf\xe9"));
    let rules = wall.run.write(folder.join(OsStr::from_bytes(b".r\xe8gles")), "");
    let no_cache = wall.run.write("no folder", "");
    wall.run = wall.run.clone().env("XDG_CACHE_HOME", no_cache).env("XDG_RUNTIME_DIR", &home);
    wall.run = wall.run.clone().env("VKMEND_REPLACE", &folder).env("VKMEND_RULES", rules);
    wall.start("--live");
    with_editor(&wall.run, TURN_RED, &[&wall.id(0)]).assert_success();
    wall.wait_for(|wall| wall.colours() == [RED]);
    assert!(!wall.said().contains("vkmend"), "{}", wall.said());

    // With no folder for the socket, the layer stays.
    wall.run = wall.run.clone().env("VKMEND_LIVE", home.join("no folder/live"));
    wall.start("--live");
    assert!(wall.colours() == [RED] && wall.said().contains("cannot reach"), "{}", wall.said());
}

#[test]
fn a_program_in_steams_flatpak_is_edited_from_the_host() {
    let (mut wall, _) = (need!(Wall::new(PIPELINES, 2, 99)), need!(program("spirv-cross")));
    let (bwrap, home) = (need!(program("bwrap")), wall.run.home());
    let app = home.join(".var/app/com.valvesoftware.Steam");
    for name in ["cache", "config"] {
        fs::create_dir_all(app.join(format!(".{name}"))).unwrap();
        std::os::unix::fs::symlink(format!(".{name}"), app.join(name)).unwrap();
    }
    // Its folder is also its home.
    wall.picture = app.join("wall.txt");
    let mut sandbox: Vec<OsString> = vec![bwrap.into()];
    sandbox.extend(
        "--dev-bind / / --unshare-pid --proc /proc --die-with-parent".split(' ').map(Into::into),
    );
    for inside in [&home, &app] {
        sandbox.extend(["--bind".into(), app.clone().into(), inside.into()]);
    }
    sandbox.extend(["--chdir".into(), home.clone().into()]);
    let (run, ids) = (wall.run.clone(), [wall.id(0), wall.id(1)]);

    wall.start_in(&sandbox, "--live");
    fs::create_dir(home.join("mine")).unwrap();
    fs::create_dir(app.join("mine")).unwrap();
    let unshared = with_editor(&run, TURN_RED, &[&ids[0], "--replace", "mine"]);
    assert!(unshared.code() == Some(1) && unshared.stderr.contains("sandbox"), "{unshared}");
    let edit = with_editor(&run, TURN_RED, &[&ids[0]]);
    let (_, flags) = edit.assert_success().stderr.trim().rsplit_once("with ").unwrap();
    wall.wait_for(|wall| wall.colours()[0] == RED);
    wall.start_in(&sandbox, flags);
    assert_eq!(wall.colours()[0], RED);

    // The host has another folder at that path.
    wall.start_in(&sandbox, "--live --replace mine");
    with_editor(&run, TURN_RED, &[&ids[1]]).assert_success();
    wall.wait_for(|wall| wall.colours()[1] == RED);
    assert_eq!(fs::read_dir(home.join("mine")).unwrap().count(), 0);
}
