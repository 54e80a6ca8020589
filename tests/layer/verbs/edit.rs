//! `vkmend edit`, and `shaders` on a dump.

use std::fs;

use serde_json::{Value, json};
use vkmend_formats::ShaderId;
use vkmend_testbed::{Outcome, Run, Tools, need, program, read_spirv};

use super::tiles::Wall;
use super::{PIPELINES, has_colour};

pub(super) const RED: &str = "ff0000";
pub(super) const TURN_RED: &str = r#"sed -i 's/colour = .*/colour = vec4(1, 0, 0, 1);/' "$1""#;

/// `vkmend edit`, with a script for an editor.
pub(crate) fn with_editor(run: &Run, script: &str, arguments: &[&str]) -> Outcome {
    run.write("my editor", script);
    run.clone().env("EDITOR", "sh 'my editor'").vkmend([&["edit"], arguments].concat())
}

#[test]
fn each_save_shows_or_gets_its_error_and_the_last_good_one_stays() {
    let (mut wall, _) = (need!(Wall::new(PIPELINES, 2, 99)), need!(program("spirv-cross")));
    fs::create_dir(wall.run.home().join("mine")).unwrap();
    wall.start("--live --replace mine");
    let (id, red) = (wall.id(1), has_colour(1, RED));
    // It saves by renaming, and waits to see the result.
    let script =
        format!("{TURN_RED}; until {red}; do sleep 0.05; done; sed -i '2s/.*/oops;/' \"$1\"");
    let outcome = with_editor(&wall.run, &script, &[&id[..8].to_uppercase()]);
    assert!(
        outcome.code() == Some(1) && outcome.stderr.contains(&format!("mine/{id}.frag:2: ")),
        "{outcome}"
    );
    assert_eq!(wall.colours()[1], RED);

    let unfit = r#"sed -i '2s/.*/layout(binding = 5) uniform U { float u; };/; s/vec4(1, 0/vec4(u, 0/' "$1""#;
    let outcome = with_editor(&wall.run, unfit, &[&id]);
    assert!(outcome.code() == Some(1) && outcome.stderr.contains("binding 5"), "{outcome}");
    assert_eq!(wall.colours()[1], RED);

    let outcome = with_editor(&wall.run, "true", &[&id, "--replace", "elsewhere"]);
    assert!(outcome.code() == Some(1) && outcome.stderr.contains("no other folder"), "{outcome}");
}

#[test]
fn a_dump_is_listed_and_edited_for_the_next_run() {
    let (mut wall, _) = (need!(Wall::new(PIPELINES, 2, 99)), need!(program("spirv-cross")));
    wall.start("--dump dump --passes nan-minmax");
    wall.stop();
    let (run, ids) = (wall.run.clone(), [wall.id(0), wall.id(1)]);
    let file = format!("dump/{}.spv", ids[1]);
    let original = read_spirv(run.home().join(&file));

    let listed = || {
        let outcome = run.vkmend(["shaders", "dump", "--json"]);
        let list: Value = serde_json::from_str(&outcome.assert_success().stdout).unwrap();
        assert_eq!(list["shaders"].as_array().unwrap().len(), 3);
        let mut entry =
            list["shaders"].as_array().unwrap().iter().find(|it| it["id"] == ids[1]).cloned();
        assert!(entry.as_mut().unwrap().as_object_mut().unwrap().remove("compile_ms").is_some());
        entry.unwrap()
    };
    let entry = |passes| json!({ "id": ids[1], "name": "main(B, colour)", "stages": ["fragment"], "bytes": 4 * original.len(), "passes": passes });
    assert_eq!(listed(), entry(json!(["nan-minmax"])));
    run.write("dump/index.jsonl", "{\"version\":1,\"id\":\"torn");
    assert_eq!(listed(), entry(json!([])));

    // Looking is not editing.
    with_editor(&run, "true", &[&file]).assert_success();
    assert_eq!(fs::read_dir(run.home().join("dump/edits")).unwrap().count(), 0);

    with_editor(&run, TURN_RED, &[&file]).assert_success();
    let to_white = r#"sed -i -E 's/(OpConstant %float) .*/\1 1/' "$1""#;
    with_editor(&run, to_white, &["--asm", "--dump", "dump", &ids[0]]).assert_success();
    assert_eq!(read_spirv(run.home().join(&file)), original);
    wall.start("--replace dump/edits");
    assert_eq!(wall.colours(), ["ffffff", RED]);
}

#[test]
fn an_earlier_edit_is_never_overwritten() {
    let (mut wall, _) = (need!(Wall::new(PIPELINES, 2, 99)), need!(program("spirv-cross")));
    wall.start("--dump dump");
    wall.stop();
    let (run, id) = (&wall.run, wall.id(1));
    let edit = |script: &str, flags: &[&str]| {
        with_editor(run, script, &[&["--dump", "dump", &id], flags].concat())
    };
    let read = |name: &str| fs::read(run.home().join("dump").join(name)).unwrap();

    // One that was made without a source is where the work starts, and is kept.
    let by_hand = read(&format!("{}.spv", wall.id(0)));
    run.write(format!("dump/edits/{id}.spv"), &by_hand);
    edit(r#"grep -q 1592590336 "$1" && echo '// mine' >> "$1""#, &[]).assert_success();
    assert_eq!(read(&format!("edits/earlier/{id}.1.spv")), by_hand);

    edit(&format!("grep -q mine \"$1\" && {TURN_RED}"), &[]).assert_success();
    assert_eq!(fs::read_dir(run.home().join("dump/edits/earlier")).unwrap().count(), 1);
    let outcome = edit("true", &["--asm"]);
    assert!(outcome.code() == Some(1) && outcome.stderr.contains("an earlier edit"), "{outcome}");

    for (shader, cause) in [("", "3 shaders match"), ("nameless", "there is no shader")] {
        let outcome = with_editor(run, "true", &["--dump", "dump", &format!("{shader} ")]);
        assert!(outcome.code() == Some(1) && outcome.stderr.contains(cause), "{outcome}");
    }
}

#[test]
fn ctrl_c_is_the_editors_and_later_saves_show_too() {
    let (mut wall, _) = (need!(Wall::new(PIPELINES, 2, 99)), need!(program("spirv-cross")));
    wall.start("--live");
    let (run, id) = (&wall.run, wall.id(1));
    // As the terminal would, it signals the whole group, which is `edit`'s own.
    let outcome =
        with_editor(run, &format!("trap : INT; kill -INT 0; sleep 0.2; {TURN_RED}"), &[&id]);
    let (_, folder) = outcome.assert_success().stderr.trim().rsplit_once("--replace ").unwrap();
    wall.wait_for(|wall| wall.colours()[1] == RED);

    let text = "#version 460
        #extension GL_GOOGLE_include_directive : require
        layout(location = 0) out vec4 c;
        #include \"main.h\"";
    for (colour, shown) in [("0, 0, 1, 1", "0000ff"), ("0, 1, 0, 1", "00ff00")] {
        run.write(
            format!("{folder}/main.h"),
            format!("\u{feff}void main() {{ c = vec4({colour}); }}"),
        );
        if shown == "0000ff" {
            run.write(format!("{folder}/{id}.frag"), text);
        }
        wall.wait_for(|wall| wall.colours()[1] == shown);
    }
}

#[test]
fn a_shader_that_glsl_cannot_say_opens_as_assembly() {
    let (tools, run, _) = (need!(Tools::find()), Run::new(), need!(program("spirv-cross")));
    let source = "#version 450
        layout(constant_id = 0) const int N = 2; layout(binding = 0) buffer B { int y; };
        void main() { int a[N]; a[y] = 1; y = a[0]; }";
    // GLSL has no initializer for an array whose length is a specialization constant.
    let text = tools.disassemble(&tools.glsl("comp", source));
    let text = text
        .replace("%main = OpFunction", "%null = OpConstantNull %_arr_int_N\n%main = OpFunction");
    let code = tools.assemble(&text.replace("_arr_int_N Function", "_arr_int_N Function %null"));
    let file = format!("dump/{}.spv", ShaderId::of(&code));
    run.write(&file, bytemuck::cast_slice(&code));
    let outcome = with_editor(&run, r#"grep -q OpConstantNull "$1" && echo >> "$1""#, &[&file]);
    let said = &outcome.assert_success().stderr;
    assert!(
        said.contains("since GLSL will not do: ") && said.ends_with("dump/edits\n"),
        "{outcome}"
    );
}

#[test]
fn a_saved_edit_of_a_live_program_shows_at_the_next_start() {
    let (mut wall, _) = (need!(Wall::new(PIPELINES, 2, 99)), need!(program("spirv-cross")));
    wall.start("--live");
    with_editor(&wall.run, TURN_RED, &["--save", &wall.id(1)]).assert_success();
    // Edits that are under way do not hide it.
    fs::create_dir(wall.run.home().join("empty")).unwrap();
    wall.start("--live --replace empty");
    assert_eq!(wall.colours()[1], RED);

    let list = wall.run.vkmend(["fixes"]).stdout;
    let id = list.lines().nth(1).unwrap().split_whitespace().nth(1).unwrap();
    wall.run.vkmend(["fixes", "remove", id]).assert_success();
    wall.wait_for(|wall| wall.colours()[1] != RED);
}
