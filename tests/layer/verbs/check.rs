//! `vkmend check` on every route, for a whole run and live.

use std::collections::BTreeSet;
use std::process::Stdio;

use serde_json::{Value, json};
use vkmend_host::check::Check;
use vkmend_host::env;
use vkmend_testbed::{Driver, Outcome, Tools, Validation, guest, need, vkmend};

use super::tiles::Wall;
use super::{BLACK, OBJECTS, PIPELINES};
use crate::heap::{self, Heap};
use crate::routes::{self, Made, Route, Shaders};

guest! {
    fn run_every_route(shaders: Shaders) {
        let device = routes::open_with(&[heap::EXTENSION]);
        let heap = Heap::new(&device, &[0]);
        for route in Route::ALL {
            Made::new(&device, route, &shaders, 0).run();
            Made::on_heap(&device, &heap, route, &shaders, 0).run();
            Made::new(&device, route, &shaders, 1).run();
        }
    }

    /// As a game does, it makes far more than it uses. What it uses comes last.
    fn hoard((unused, used): (Shaders, Shaders)) {
        let device = routes::open_with(&[heap::EXTENSION]);
        let heap = Heap::new(&device, &[0]);
        let _hoard = [1; 40].map(|k| Made::new(&device, Route::Compute { inline: true }, &unused, k));
        let _last = Made::new(&device, Route::Graphics { inline: false }, &unused, 0);
        for route in Route::ALL {
            for made in [Made::new(&device, route, &used, 0), Made::on_heap(&device, &heap, route, &used, 0)] {
                made.run();
                made.run();
            }
        }
        let check = Check::open(std::env::var(env::CHECK).unwrap().as_ref()).unwrap();
        let notes = check.devices().unwrap().remove(0).notes;
        let instrumented = BTreeSet::from_iter(notes.iter().filter(|it| it.variant.is_some()).map(|it| it.shader));
        eprintln!("{} are instrumented", instrumented.len());
    }
}

fn findings(outcome: &Outcome, keys: [&str; 3]) -> Value {
    let all: Value = serde_json::from_str(&outcome.stdout).unwrap_or_else(|_| panic!("{outcome}"));
    all["findings"].as_array().unwrap().iter().map(|it| json!(keys.map(|key| &it[key]))).collect()
}

#[test]
fn every_route_is_checked_with_its_own_constants() {
    let shaders = Shaders::new(
        &need!(Tools::find()),
        "layout(binding = 0) buffer B { uint y; };",
        "y = (y + 7) / K",
    );
    let run = need!(Driver::named("lavapipe-26.2")).bare().validation(Validation::Below);
    let call = ["check", "--json", "--"].map(Into::into).into_iter();
    let outcome = run.vkmend(call.chain(run.guest_line(run_every_route, shaders)));
    let found = findings(&outcome, ["stage", "instruction", "count"]);
    let has = |it: Value| found.as_array().unwrap().contains(&it);
    assert!(
        has(json!(["compute", "OpUDiv", 6])) && has(json!(["fragment", "OpUDiv", 12])),
        "{outcome}"
    );
    assert!(
        !outcome.stderr.contains("vkmend:") && outcome.validation_errors().is_empty(),
        "{outcome}"
    );
}

#[test]
fn a_program_that_makes_more_than_it_uses_pays_for_what_it_binds() {
    let (tools, buffer) = (need!(Tools::find()), "layout(binding = 0) buffer B { uint y; };");
    let [unused, used] =
        ["y = 3 / K", "y = (y + 7) / K"].map(|it| Shaders::new(&tools, buffer, it));
    let run = need!(Driver::named("lavapipe-26.2")).bare().validation(Validation::Below);
    let call = ["check", "--json", "--"].map(Into::into).into_iter();
    let outcome = run.vkmend(call.chain(run.guest_line(hoard, (unused, used))));
    let mut found = findings(&outcome, ["stage", "instruction", "count"]);
    found.as_array_mut().unwrap().sort_by_key(Value::to_string);
    assert_eq!(found, json!([["compute", "OpUDiv", 12], ["fragment", "OpUDiv", 24]]), "{outcome}");
    // All but the fragment shader that is never bound.
    assert!(outcome.stderr.contains("4 are instrumented"), "{outcome}");
    let all: Value = serde_json::from_str(&outcome.stdout).unwrap();
    assert_eq!((&all["checked"], &all["unchecked"]), (&json!(5), &json!([])), "{outcome}");
    assert!(
        !outcome.stderr.contains("vkmend:") && outcome.validation_errors().is_empty(),
        "{outcome}"
    );
}

#[test]
fn a_live_check_names_the_black_tile_and_its_saved_cure_shows() {
    let walls = [need!(Wall::new(PIPELINES, 5, 3)).on_heap(), need!(Wall::new(OBJECTS, 5, 3))];
    for mut wall in walls {
        // That would outweigh the saved rule.
        wall.run = wall.run.clone().env_remove("VKMEND_PASSES");
        wall.start("--live");
        let before = wall.colours();
        let mut killed = wall.run.prepare([vkmend()]);
        let mut killed =
            killed.args(["check", "--seconds", "600"]).stderr(Stdio::piped()).spawn().unwrap();
        let lines = std::io::BufRead::lines(std::io::BufReader::new(killed.stderr.take().unwrap()));
        assert!(lines.map_while(Result::ok).any(|line| line.contains("watching")));
        killed.kill().and_then(|()| killed.wait()).unwrap();

        let outcome = wall.run.vkmend(["check", "--json", "--seconds", "0.5"]);
        let expected = json!([[wall.id(3), "undefined", "Sqrt"]]);
        assert_eq!(findings(&outcome, ["shader", "kind", "instruction"]), expected, "{outcome}");
        assert_eq!((outcome.code(), wall.colours()), (Some(1), before));

        wall.run.vkmend(["check", "--seconds", "0.5", "--shader", &wall.id(2)]).assert_success();
        assert_eq!(wall.run.vkmend(["check", "--seconds", "0.5", "--save"]).code(), Some(1));
        wall.wait_for(|wall| wall.colours()[3] != BLACK);
        assert!(!wall.said().contains("Validation Error"), "{}", wall.said());
    }
}
