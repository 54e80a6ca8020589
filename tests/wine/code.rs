//! The code store under DXVK, on RADV's shim. Nothing is drawn there, so every tile is wrong.

use std::time::Duration;
use std::{fs, thread};

use serde_json::Value;
use vkmend_testbed::{Driver, Run, need};

use crate::game::{Game, with_each_dxvk};

const TILES: usize = 6;
const KERNELS: usize = 2;

/// Plays until `is_done`, since DXVK optimises in the background. Returns the layer's log, and how many modules Mesa
/// itself says that it compiled.
fn launch(game: &Game, run: &Run, is_done: impl Fn(&str) -> bool) -> (String, usize) {
    let [log, stop, compiled] = ["log", "stop", "compiled"].map(|name| run.home().join(name));
    let read_log = || fs::read_to_string(&log).unwrap_or_default();
    fs::create_dir(&compiled).unwrap();
    let program = format!("tiles.exe tiles={TILES} kernels={KERNELS} frames=0");
    let call = game.call("run --code store --log debug", &program);
    let outcome = thread::scope(|scope| {
        let playing = scope.spawn(|| run.vkmend(call));
        while !playing.is_finished() && !is_done(&read_log()) {
            thread::sleep(Duration::from_millis(100));
        }
        fs::write(&stop, "").unwrap();
        playing.join().unwrap()
    });
    let seen = (read_log(), fs::read_dir(&compiled).unwrap().count());
    assert!(outcome.stdout.contains(" frames, "), "{outcome}\n{}", seen.0);
    assert!(!seen.0.contains("does not cover"), "{}", seen.0);
    fs::remove_dir_all(compiled).and(fs::remove_file(&log)).and(fs::remove_file(stop)).unwrap();
    seen
}

fn a_second_launch(game: &Game) {
    let radv = need!(Driver::named("radv-25.0"));
    let (_, shim) = radv.variables.iter().find(|(key, _)| key == "LD_PRELOAD").unwrap();
    let run = (game.run.clone().time_limit(Duration::from_secs(180)))
        .env("CONTAINER_SHIM", shim)
        .env("AMDGPU_GPU_ID", "navi21")
        .env("MESA_SHADER_CACHE_DISABLE", "true")
        .env("MESA_SPIRV_DUMP_PATH", "compiled")
        .env("VKMEND_LOG_FILE", "log");
    let count = |kind: &str| {
        let list = run.vkmend(["code", "list", "store", "--json"]).stdout;
        let entries: Vec<Value> = serde_json::from_str(&list).unwrap_or_default();
        entries.iter().filter(|entry| entry["kind"] == kind).count()
    };

    let (_, compiled) = launch(game, &run, |_| count("pipeline") >= TILES + KERNELS);
    assert!(count("library") > TILES && compiled > 2 * TILES, "{compiled} compiled");

    let entries = count("library") + count("pipeline");
    let (log, compiled) = launch(game, &run, |log| log.matches("forwarded ").count() >= entries);
    assert!(log.contains(&format!("{entries} hits, 0 misses, 0 refusals, 0 recorded")), "{log}");
    assert_eq!(compiled, 0);
}

with_each_dxvk!(a_second_launch_compiles_nothing, |game, _| a_second_launch(game));
