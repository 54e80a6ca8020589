//! `vkmend run` around Wine itself.

use std::fs;

use vkmend_testbed::need;

use crate::game::{Dxvk, Game};

#[test]
fn it_waits_for_a_launchers_game_dat_and_its_own_layer_wins_in_the_container() {
    let game = need!(Game::under(Dxvk::Two)).unwrap();
    let home = game.run.home();
    fs::copy(home.join("tiles.exe"), home.join("game.dat")).unwrap();
    game.run.write("rules.toml", "[[rule]]\nexecutable = 'game.dat'\nenable = 'finite-outputs'");
    game.run.vkmend(["install"]).assert_success();
    // Without the warm server, so that the one which this run starts outlives it.
    let cold = game.run.clone().env("WINEPREFIX", home.join("cold"));

    let flags = "run --wait --rules rules.toml --log info";
    let outcome =
        cold.vkmend(game.call(flags, "tiles.exe launch=1 nan=3 racy=0 kernels=1 frames=30"));
    let _ = cold.vkmend(game.call("run", "--kill"));
    assert!(outcome.stdout.contains("30 frames") && !outcome.stdout.contains("nan"), "{outcome}");
    assert!(!outcome.succeeded(), "the game's status, and not its launcher's: {outcome}");
    assert_eq!(outcome.stderr.matches("shaders in total").count(), 1, "{outcome}");
    assert!(!outcome.stderr.contains("another copy"), "{outcome}");
}

#[test]
fn a_game_that_ends_itself_over_a_hang_at_draw_time_has_no_shader_blamed() {
    let Some(game) = need!(Game::under(Dxvk::Three)) else { return };
    // Longer than a compile may take: DXVK's background compiles wait for the draw all that time.
    let outcome = game.vkmend("run", "tiles.exe tiles=40 endless=0 patience=5");
    assert!(outcome.stdout.contains("hangs"), "{outcome}");
    assert!(!outcome.stderr.contains("inside the compiler"), "{outcome}");
}
