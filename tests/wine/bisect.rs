//! `vkmend bisect` cures a fault that is planted in one Direct3D shader of many.

use crate::game::{Dxvk, Game, with_each_dxvk};

/// Searches with runs of one frame, and then plays 120 with the rule.
fn assert_cured(game: &Game, fault: &str, pass: &str) {
    let search =
        game.vkmend("bisect --narrow --good-output all.right", &format!("tiles.exe {fault}"));
    let rule = &search.assert_success().stdout;
    assert!(search.stderr.contains(" on for 1 shader\n"), "{search}");
    assert!(rule.contains(&format!("enable = \"{pass}")), "{search}");
    assert!(rule.contains("debug-string = \"") && !rule.contains("shader = "), "{search}");

    game.run.write("cure.toml", rule);
    let cured = game.vkmend("run --rules cure.toml", &format!("tiles.exe {fault} frames=120"));
    assert_eq!(cured.stdout.trim(), "120 frames, all right", "{cured}");
}

fn cure_each_fault(game: &Game, _: Dxvk) {
    assert_cured(game, "tiles=12 nan=7", "clamp-domains");
    assert_cured(game, "tiles=1 kernels=8 racy=5", "shared-barriers");
    assert_cured(game, "tiles=8 endless=2 patience=2", "cap-loops");
}

with_each_dxvk!(a_nan_a_missing_barrier_and_an_endless_loop_are_cured, cure_each_fault);

#[test]
fn steps_reach_into_the_container() {
    let game = vkmend_testbed::need!(Game::under(Dxvk::Two)).unwrap();
    // Outside the home folder, where the container sees only what it is shown.
    let elsewhere = tempfile::tempdir().unwrap();
    let run = game.run.clone().env("XDG_STATE_HOME", elsewhere.path());
    let run = run.env("XDG_CACHE_HOME", elsewhere.path().join("cache"));
    let rule = (0..26).find_map(|_| {
        let launch = run.vkmend(game.call("bisect --step", "tiles.exe tiles=2 nan=1"));
        let answer = run
            .vkmend(["bisect", if launch.stderr.contains("all right") { "good" } else { "bad" }]);
        Some(answer.assert_success().stdout.clone()).filter(|rule| !rule.is_empty())
    });
    let rule = rule.expect("the search ends");
    assert!(rule.contains("debug-string = \"FS_") && rule.contains("clamp-domains"), "{rule}");
}
