//! The verbs that work on a running program, as a user in another terminal would try them.

mod check;
pub(crate) mod edit;
mod reach;
mod tiles;
mod watch;

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};

use serde_json::Value;
use vkmend_testbed::{Outcome, Tools, is_full, need, vkmend};

use self::tiles::Wall;
use crate::routes::Route;

const PIPELINES: Route = Route::Libraries { inline: true };
const OBJECTS: Route = Route::Objects { linked: false };
const MAGENTA: &str = "ff00ff";
const BLACK: &str = "000000";

/// A judge that says whether a tile has this colour.
fn has_colour(tile: usize, colour: &str) -> String {
    format!("grep -qx '{tile} {colour}' wall.txt")
}

fn answers(outcome: &Outcome) -> usize {
    outcome.stderr.matches("? ").count()
}

/// A verb whose questions the test answers.
struct Dialogue {
    child: Child,
    said: BufReader<std::process::ChildStderr>,
}

impl Dialogue {
    fn start(wall: &Wall, words: &str) -> Self {
        let mut command = wall.run.prepare([vkmend()]);
        command.args(words.split(' ')).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        Self { said: BufReader::new(child.stderr.take().unwrap()), child }
    }

    /// What it says up to the end of its next question, if there is one.
    fn question(&mut self) -> Option<String> {
        let mut text = Vec::new();
        self.said.read_until(b']', &mut text).unwrap();
        text.ends_with(b"]").then(|| String::from_utf8(text).unwrap())
    }

    fn answer(&mut self, text: &str) {
        writeln!(self.child.stdin.as_ref().unwrap(), "{text}").unwrap();
    }

    fn output(self) -> String {
        String::from_utf8(self.child.wait_with_output().unwrap().stdout).unwrap()
    }
}

/// `VKMEND_STRESS=full` gives it 200 tiles.
#[test]
fn in_one_run_a_tile_is_hunted_and_edited_and_a_nan_is_cured() {
    for route in [PIPELINES, OBJECTS] {
        hunt_edit_and_cure(need!(Wall::new(route, if is_full() { 200 } else { 20 }, 13)));
    }
}

#[test]
fn the_same_verbs_work_on_a_descriptor_heap() {
    hunt_edit_and_cure(need!(Wall::new(PIPELINES, 18, 13)).on_heap());
}

fn hunt_edit_and_cure(mut wall: Wall) {
    wall.start("--live");
    let before = wall.colours();
    assert_eq!(before[13], BLACK);

    let hunt = wall.run.vkmend(["hunt", "--judge", &has_colour(17, MAGENTA)]);
    let (id, vertex) = (wall.id(17), wall.vertex_id());
    let found = format!("{id}  fragment  main(B, colour)\ndrawn with {vertex}  vertex  main(");
    assert!(hunt.assert_success().stdout.starts_with(&found), "{hunt}");
    assert!(hunt.stdout.contains(&format!("vkmend edit {id}")) && answers(&hunt) <= 9, "{hunt}");
    wall.wait_for(|wall| wall.colours() == before);

    let edit = edit::with_editor(&wall.run, edit::TURN_RED, &[&id]);
    assert!(!edit.assert_success().stderr.contains("next run"), "{edit}");
    wall.wait_for(|wall| wall.colours()[17] == edit::RED);

    let judge = format!("! {}", has_colour(13, BLACK));
    let bisect = wall.run.vkmend(["bisect", "--live", "--narrow", "--judge", &judge]);
    let rule = &bisect.assert_success().stdout;
    assert!(
        rule.contains("driver-version = \"26.2\"\n")
            && rule.contains(&format!("shader = \"{}\"\n", wall.id(13))),
        "{bisect}"
    );
    wall.wait_for(|wall| wall.colours()[13] == BLACK);
    assert!(!wall.said().contains("Validation Error"), "{}", wall.said());

    // The rule and the edit both hold in a plain run.
    wall.run.write("cure.toml", rule);
    let (_, folder) = edit.stderr.trim().rsplit_once("with ").unwrap();
    wall.start(&format!("--rules cure.toml {folder}"));
    assert!(wall.colours()[13] != BLACK && wall.colours()[17] == edit::RED);
}

#[test]
fn run_follows_the_text_of_a_polyfill_and_of_a_replacement() {
    let mut wall = need!(Wall::new(PIPELINES, 2, 1));
    let (run, file) = (wall.run.clone(), format!("mine/{}.frag", wall.id(0)));
    let root = |of: &str| {
        run.write("root.glsl", format!("#version 460\nfloat Sqrt(float x) {{ return {of}; }}"))
    };
    let paint = |colour: &str| {
        run.write(&file, format!("#version 460\nlayout(location = 0) out vec4 c;\nvoid main() {{ c = vec4({colour}); }}"))
    };
    root("0");
    paint("1, 0, 0, 1");
    wall.start("--live --passes +polyfill --polyfill root.glsl --replace mine");
    assert!(wall.colours()[0] == edit::RED && wall.colours()[1] != BLACK);

    root("100");
    paint("0, 0, 1, 1");
    wall.wait_for(|wall| wall.colours() == ["0000ff", "ffffff"]);
    paint("0, 1,");
    wall.wait_for(|wall| wall.said().contains(&format!("{file}:3: ")));
    assert_eq!(wall.colours()[0], "0000ff");
    std::fs::remove_file(run.home().join(&file)).unwrap();
    wall.wait_for(|wall| wall.colours()[0] == "ffffff");
}

#[test]
fn shaders_lists_what_is_in_use() {
    let mut wall = need!(Wall::new(PIPELINES, 3, 9));
    let outcome = wall.run.vkmend(["shaders"]);
    assert!(outcome.code() == Some(1) && outcome.stderr.contains("run --live"), "{outcome}");

    wall.start("--live --passes nan-minmax");
    let outcome = wall.run.vkmend(["shaders", "--json"]);
    let list: Value = serde_json::from_str(&outcome.assert_success().stdout).unwrap();
    let [vertex, tiles @ ..] = &list["shaders"].as_array().unwrap()[..] else {
        panic!("{outcome}")
    };
    let binds = |shader: &Value| shader["binds_per_frame"].as_f64().unwrap();
    assert_eq!((&vertex["id"], tiles.len()), (&wall.vertex_id().into(), 3));
    for tile in tiles {
        assert!(binds(tile) > 0.0 && binds(vertex) > 2.0 * binds(tile), "{outcome}");
        assert!(tile["compile_ms"].as_f64() > Some(0.0), "{outcome}");
        assert_eq!(
            (&tile["stages"][0], &tile["passes"][0]),
            (&"fragment".into(), &"nan-minmax".into())
        );
    }
    let table = wall.run.vkmend(["shaders"]).stdout;
    let row = table.lines().find(|line| line.starts_with(&wall.id(1))).unwrap();
    assert!(row.contains("  fragment  ") && row.contains("  nan-minmax  "), "{table}");
}

#[test]
fn a_person_can_take_an_answer_back_and_a_killed_hunt_leaves_no_paint() {
    let mut wall = need!(Wall::new(PIPELINES, 8, 99));
    wall.start("--live");
    let before = wall.colours();
    let mut hunt = Dialogue::start(&wall, "hunt");
    let truth = || wall.colours()[5] == MAGENTA;
    hunt.question().unwrap();
    hunt.answer(if truth() { "n" } else { "y" });
    for slip in ["what?", " Undo\r"] {
        hunt.question().unwrap();
        hunt.answer(slip);
    }
    while hunt.question().is_some() {
        hunt.answer(if truth() { "yes" } else { "N" });
    }
    assert!(hunt.output().starts_with(&wall.id(5)));

    for verb in ["hunt", "hunt --hide"] {
        let mut hunt = Dialogue::start(&wall, verb);
        hunt.question().unwrap();
        let mark = if verb == "hunt" { MAGENTA } else { BLACK };
        assert_eq!(wall.colours().iter().filter(|it| *it == mark).count(), 4);
        hunt.child.kill().unwrap();
        hunt.output();
        wall.wait_for(|wall| wall.colours() == before);
    }
}

#[test]
fn hunt_looks_beneath_a_shader_that_covers_the_screen_and_names_none_that_is_innocent() {
    let clear = "#version 460
        layout(location = 0) out vec4 colour;
        void main() { colour = vec4(0); }";
    let mut wall =
        need!(Wall::new(PIPELINES, 6, 99)).with_cover(need!(Tools::find()).glsl("frag", clear));
    wall.start("--live");
    // Hiding the cover shows the tiles.
    let outcome =
        wall.run.vkmend(["hunt", "--hide", "--judge", &format!("! {}", has_colour(2, BLACK))]);
    assert!(outcome.assert_success().stdout.starts_with(&wall.id(6)), "{outcome}");

    let judge = format!("{} && exit 125; false", has_colour(2, MAGENTA));
    let outcome = wall.run.vkmend(["hunt", "--judge", &judge]);
    assert_eq!((outcome.code(), &*outcome.stdout), (Some(1), ""));
    assert!(outcome.stderr.contains(&format!("--skip {}", wall.id(6))), "{outcome}");
    let outcome = wall.run.vkmend(["hunt", "--skip", &wall.id(6), "--judge", &judge]);
    assert!(
        outcome.stderr.contains("of 6 shaders") && !outcome.stderr.contains("--skip"),
        "{outcome}"
    );

    let outcome = wall.run.vkmend(["hunt", "--skip", &wall.id(0), "--judge", &judge]);
    assert!(outcome.stderr.contains(&format!("{},{}", wall.id(0), wall.id(6))), "{outcome}");

    let outcome = wall.run.vkmend(["hunt", "--judge", "no-such-judge"]);
    assert!(outcome.code() == Some(1) && outcome.stderr.contains("no answer"), "{outcome}");
}

#[test]
fn hunt_asks_for_a_redraw_of_a_program_that_is_at_rest() {
    let mut wall = need!(Wall::new(PIPELINES, 4, 99)).at_rest();
    wall.start("--live");
    let mut hunt = Dialogue::start(&wall, "hunt");
    let mut said = String::new();
    while hunt.said.read_line(&mut said).unwrap() > 0 {
        if said.ends_with("resizing its window\n") {
            let request = wall.run.write("redraw", "");
            said += &hunt.question().unwrap();
            wall.wait_for(|_| !request.exists());
            hunt.answer(if wall.colours()[2] == MAGENTA { "y" } else { "n" });
        }
    }
    assert!(said.contains("4 that were used earlier") && !said.contains("waiting"), "{said}");
    assert!(hunt.output().starts_with(&wall.id(2)), "{said}");
}

#[test]
fn a_person_can_bisect_one_shader_and_sees_each_change_before_the_question() {
    let mut wall = need!(Wall::new(OBJECTS, 4, 2));
    wall.start("--live");
    let mut bisect =
        Dialogue::start(&wall, &format!("bisect --live --narrow --shader {}", &wall.id(2)[..9]));
    for slip in ["n", "u"] {
        bisect.question().unwrap();
        bisect.answer(slip);
    }
    while bisect.question().is_some() {
        bisect.answer(if wall.colours()[2] == BLACK { "bad" } else { "good" });
    }
    assert!(bisect.output().contains(&format!("shader = \"{}\"", wall.id(2))));

    let outcome = wall.run.vkmend(["bisect", "--live", "--judge", "false"]);
    assert!(outcome.code() == Some(1) && outcome.stderr.contains("no pass helps"), "{outcome}");
    let outcome = wall.run.vkmend(["bisect", "--live", "--judge", "true"]);
    assert!(
        outcome.code() == Some(1) && outcome.stderr.contains("nothing to look for"),
        "{outcome}"
    );
}

#[test]
fn with_several_programs_a_verb_asks_which() {
    let mut first = need!(Wall::new(PIPELINES, 1, 99));
    let mut second = need!(Wall::new(PIPELINES, 2, 99));
    first.start("--live");
    second.run = second.run.clone().env("XDG_CACHE_HOME", first.run.home().join(".cache"));
    second.start("--live");

    let outcome = first.run.vkmend(["shaders"]);
    assert!(
        outcome.code() == Some(1) && outcome.stderr.contains("--program says which"),
        "{outcome}"
    );
    let mut counts = [1, 2].map(|number| {
        let mut shaders = Dialogue::start(&first, "shaders");
        let list = shaders.question().unwrap();
        shaders.answer(&number.to_string());
        let count = shaders.output().lines().count();
        let pid = list.split("(process ").nth(number).unwrap().split(')').next().unwrap();
        assert_eq!(first.run.vkmend(["shaders", "--program", pid]).stdout.lines().count(), count);
        count
    });
    counts.sort();
    assert_eq!(counts, [3, 4]);
}
