//! The verbs on a running Direct3D program, from outside its container.
//! `VKMEND_STRESS=full` gives it 200 pixel shaders.

use std::fs;
use std::process::Stdio;
use std::thread::sleep;
use std::time::{Duration, Instant};

use vkmend_testbed::{is_full, vkmend};

use crate::game::{Dxvk, Game, with_each_dxvk};

/// Waits until the tile has a colour that begins so.
#[track_caller]
fn expect(game: &Game, tile: usize, colour: &str) {
    let (start, path) = (Instant::now(), game.run.home().join("tiles.txt"));
    let now = || Some(fs::read_to_string(&path).ok()?.lines().nth(tile)?.to_owned());
    while !now().is_some_and(|it| it.starts_with(colour)) {
        assert!(start.elapsed().as_secs() < 120, "tile {tile} stayed {:?}", now());
        sleep(Duration::from_millis(50));
    }
}

fn work_on_one_run(game: &Game, dxvk: Dxvk) {
    let tiles = if is_full() { 200 } else { 20 };
    // Without a swapchain DXVK 2 keeps its descriptor sets, until lavapipe runs out of mappings.
    let line =
        format!("tiles.exe tiles={tiles} nan=11 frames=0 unbound={}", u8::from(dxvk == Dxvk::Two));
    let mut command = game.run.prepare([vkmend()]);
    command.args(game.call("run --live", &line));
    let mut program = command.stdout(Stdio::null()).spawn().unwrap();
    expect(game, 17, "17 0.5 0 1");

    let hunt = game.run.vkmend(["hunt", "--judge", "! grep -q '^17 0.5' tiles.txt"]);
    let (_, shader) = hunt.assert_success().stdout.split_once("vkmend edit ").unwrap();
    let shader = shader.lines().next().unwrap();
    assert!(
        hunt.stderr.contains(&format!("of {tiles} shaders"))
            && hunt.stderr.matches("? ").count() <= 9,
        "{hunt}"
    );
    assert!(shader.starts_with("fs") && hunt.stdout.contains("  vertex  "), "{hunt}");
    expect(game, 17, "17 0.5 0 1");

    let output = if dxvk == Dxvk::Two { "o0" } else { "SV_Target" };
    let editor = format!(r"sed -i -z 's/}}\s*$/{output}.y = 9.0; }}/'");
    let edit = game.run.clone().env("EDITOR", editor).vkmend(["edit", shader]);
    assert!(edit.assert_success().stderr.contains("it shows in the program"), "{edit}");
    expect(game, 17, "17 9 0 1");

    let bisect = game.run.vkmend(["bisect", "--live", "--judge", "! grep -qi nan tiles.txt"]);
    let rule = &bisect.assert_success().stdout;
    assert!(rule.contains("debug-string = \"") && rule.contains("clamp-domains"), "{bisect}");
    assert!(bisect.stderr.contains(" on for 1 shader\n"), "{bisect}");
    expect(game, 11, "11 0.5 nan");
    game.run.write(".config/vkmend/rules.toml", rule);
    expect(game, 11, "11 0.5 0 1");
    expect(game, 17, "17 9 0 1");

    game.run.write("stop", "");
    program.wait().unwrap();
    println!("{}{}{}{}", hunt.stderr, hunt.stdout, bisect.stderr, rule);
}

with_each_dxvk!(a_tile_is_hunted_and_edited_and_a_nan_is_cured, work_on_one_run);
