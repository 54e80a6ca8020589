//! `trace`, `verify` and `debugPrintfEXT`, in a live program.

use serde_json::Value;
use vkmend_testbed::{need, program};

use super::PIPELINES;
use super::edit::with_editor;
use super::tiles::Wall;

#[test]
fn a_live_program_is_traced_verified_and_printed_from_and_stays_as_it_was() {
    let (mut wall, _) =
        (need!(Wall::new(PIPELINES, 3, 99)).on_heap(), need!(program("spirv-cross")));
    std::fs::create_dir(wall.run.home().join("mine")).unwrap();
    wall.start("--live --replace mine");
    let (before, id) = (wall.colours(), wall.id(1));

    let traced = wall.run.vkmend(["trace", &id, "--at", "20,4"]);
    let light = traced.assert_success().stdout.lines().find(|it| it.contains("float edge"));
    assert!(light.is_some() && traced.stdout.contains("20.5"), "{traced}");

    let verified = wall.run.vkmend(["verify", "--json", "--seconds", "0.5"]);
    let verdict: Value = serde_json::from_str(&verified.assert_success().stdout).unwrap();
    assert!(
        verdict["checked"] == 4 && verdict["findings"] == Value::Array(Vec::new()),
        "{verified}"
    );
    assert_eq!(wall.colours(), before);

    let script = r#"sed -i '1a #extension GL_EXT_debug_printf : require
        s/colour = /debugPrintfEXT("tile %u", tile); &/' "$1"; until grep -q 'tile 1' said; do sleep 0.05; done"#;
    wall.run.write("my editor", script);
    let edit =
        format!("EDITOR=\"sh 'my editor'\" {:?} edit {id} > said 2>&1", vkmend_testbed::vkmend());
    wall.run.command(["sh", "-c", &edit]).assert_success();
    assert!(
        with_editor(&wall.run, "true", &[&id]).succeeded()
            && !wall.said().contains("Validation Error"),
        "{}",
        wall.said()
    );
}
