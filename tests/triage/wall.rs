//! The manual's first walk-through, on the program that it names.

#[expect(dead_code, reason = "a guest stands in for its `main`")]
#[path = "../../examples/wall.rs"]
mod example;

use std::process::{Child, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use vkmend_testbed::{Driver, Tools, guest, need, vkmend};

guest! {
    fn play() {
        example::play(Some("wall.ppm".into())).unwrap();
    }
}

struct Playing(Child);

impl Drop for Playing {
    fn drop(&mut self) {
        // SAFETY: it has not been reaped, so the id is still its own.
        unsafe { libc::kill(self.0.id().cast_signed(), libc::SIGTERM) };
        _ = self.0.wait();
    }
}

#[test]
fn the_dark_tile_is_hunted_and_cured() {
    let (run, _) = (need!(Driver::named("lavapipe-22.3")).bare(), need!(Tools::find()));
    let mut command = run.prepare([vkmend()]);
    command.args(["run", "--live", "--"]).args(run.guest_line(play, ()));
    let _playing = Playing(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
    // The middle of tile 133, after the header.
    let offset = 13 + 3 * (26 * 80 + 54);
    let has = |colour| format!("od -An -tx1 -j{offset} -N3 wall.ppm | grep -q '{colour}'");
    let wait_for = |is_dark: bool| {
        let green = || Some(fs::read(run.home().join("wall.ppm")).ok()?[offset + 1]);
        let start = Instant::now();
        while green().is_none_or(|green| (green < 32) != is_dark) {
            assert!(start.elapsed().as_secs() < 120, "its green stayed {:?}", green());
            thread::sleep(Duration::from_millis(20));
        }
    };
    wait_for(true);

    let hunt = run.vkmend(["hunt", "--judge", &has("ff 00 ff")]);
    let id = &hunt.assert_success().stdout[..16];
    let judge = format!("! {}", has("^ 0. 1. 0."));
    let bisect = run.vkmend(["bisect", "--live", "--shader", id, "--judge", &judge]);
    let rule = &bisect.assert_success().stdout;
    assert!(rule.contains(id) && rule.ends_with("\"\nenable = \"zero-init\"\n"), "{bisect}");
    wait_for(true);
    run.write(".config/vkmend/rules.toml", rule);
    wait_for(false);
}
