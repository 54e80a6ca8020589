//! A cure is kept, keeps working, is shared, and is missed when it no longer matches.

use std::ffi::OsString;
use std::fs;

use serde_json::Value;
use vkmend_testbed::{Driver, Lacking, Run, Tools, need, program};

use crate::program::{Siblings, remainders};
use crate::{call, in_shell};

const RULES: &str = ".config/vkmend/rules.toml";
const MINE: &str =
    "# Mine.\r\n[[rule]]\r\nexecutable = 'other'  # as I wrote it\r\nenable = 'idiv'\r\n";

/// A program behind a shell, before and after an update that changes each shader's id.
struct Updated {
    run: Run,
    games: [Vec<OsString>; 2],
    culprits: [String; 2],
}

impl Updated {
    fn new() -> Result<Self, Lacking> {
        let (tools, run) = (Tools::find()?, user()?);
        let versions = ["x %= y", "x %= y; y = 1"].map(|it| Siblings::doing(&tools, it));
        let game = |it: &Siblings| {
            in_shell("\"$@\"", &run.guest_line(remainders, (it.clone(), 1, vec![0])))
        };
        Ok(Self {
            games: versions.each_ref().map(game),
            culprits: versions.map(|it| it.id(0).to_string()),
            run,
        })
    }
}

/// One on whose driver the remainder is wrong, since they have turned the built-in rule off.
fn user() -> Result<Run, Lacking> {
    let run = Driver::named("lavapipe-22.3")?.bare();
    run.write(RULES, format!("[[rule]]\r\ndisable = 'all'\r\n{MINE}"));
    Ok(run)
}

/// Those of the test's own program.
fn kept(run: &Run) -> Vec<Value> {
    let list: Value =
        serde_json::from_str(&run.vkmend(["fixes", "--json"]).assert_success().stdout).unwrap();
    list["fixes"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|it| it["program"] != "other")
        .cloned()
        .collect()
}

#[test]
fn a_saved_cure_outlives_an_update_and_goes_to_another_user() {
    let Updated { run, games, culprits } = need!(Updated::new());
    let rules = || fs::read_to_string(run.home().join(RULES)).unwrap();
    let before = rules();
    run.vkmend(call("bisect --save", &games[0])).assert_success();
    let saved = rules();
    assert!(saved.starts_with(&before) && saved.contains(&culprits[0]), "{saved}");
    let [fix] = &kept(&run)[..] else { panic!("{saved}") };
    let program = fix["program"].as_str().unwrap();
    assert!(program.starts_with("triage-") && fix["took_effect"].is_null(), "{fix}");

    assert_eq!(run.vkmend(call("run", &games[1])).assert_success().stderr, "");
    assert!(kept(&run)[0]["took_effect"].is_u64());
    let table = run.vkmend(["fixes"]).stdout;
    assert!(table.contains(" ago  +remainder for every shader on lavapipe\n"), "{table}");
    // The same cure, for another culprit.
    let again = run.vkmend(call("bisect --save --passes none", &games[1]));
    assert!(again.assert_success().stderr.contains("already kept") && rules() == saved, "{again}");

    let friend = need!(user());
    friend.write("pack", &run.vkmend(["fixes", "pack", program]).assert_success().stdout);
    let unasked = friend.vkmend(["fixes", "add", "pack"]);
    assert!(
        unasked.stdout.contains("enable = \"remainder\"") && kept(&friend).is_empty(),
        "{unasked}"
    );
    friend.vkmend(["fixes", "add", "--yes", "pack"]).assert_success();
    friend.vkmend(call("run", &games[0])).assert_success();

    run.vkmend(["fixes", "remove", &fix["id"].as_str().unwrap()[..6]]).assert_success();
    assert_eq!(rules().trim_end(), before.trim_end());
    assert_eq!(run.vkmend(call("run", &games[0])).code(), Some(3));
}

#[test]
fn run_misses_a_narrow_fix_and_names_the_shader_in_its_place() {
    let Updated { run, games, culprits: [old, new] } = need!(Updated::new());
    run.vkmend(call("bisect --save --narrow", &games[0])).assert_success();
    assert_eq!(run.vkmend(call("run", &games[0])).assert_success().stderr, "");
    let said = run.vkmend(call("run", &games[1])).stderr;
    assert!(
        said.contains(&format!("for {old} on lavapipe 22.3) matched no shader\n  {new}  main(")),
        "{said}"
    );
    assert_eq!(said.matches("matched no").count(), 1, "{said}");

    let upgraded = run.clone().on(&need!(Driver::named("lavapipe-25.0")));
    let said = upgraded.vkmend(call("run", &games[0])).stderr;
    assert!(said.contains("matched nothing: its driver-version differs"), "{said}");
    assert_eq!(run.vkmend(["run", "true"]).stderr, "");
}

#[test]
fn a_saved_edit_needs_no_flag() {
    let (Updated { run, games, culprits: [old, new] }, _) =
        (need!(Updated::new()), need!(program("spirv-cross")));
    assert_eq!(run.vkmend(call("run --dump dump", &games[0])).code(), Some(3));
    let name = std::env::current_exe().unwrap().file_name().unwrap().to_str().unwrap().to_owned();
    let editor = run.clone().env("EDITOR", "sed -i 's/x %= .*/x = 2;/; s/x = .*%.*/x = 2;/'");
    let edit = ["edit", "--dump", "dump", &old, "--save"];
    assert!(editor.vkmend(edit).stderr.contains("add --program"));
    editor.vkmend(edit.into_iter().chain(["--program", &name])).assert_success();
    assert_eq!(run.vkmend(call("run", &games[0])).assert_success().stderr, "");
    assert!(kept(&run)[0]["edit"] == old && kept(&run)[0]["took_effect"].is_u64());
    assert!(
        run.vkmend(call("run", &games[1])).stderr.contains(&format!("matched no shader\n  {new}"))
    );

    let friend = need!(user());
    friend.write("pack", &run.vkmend(["fixes", "pack", &name]).assert_success().stdout);
    friend.vkmend(["fixes", "add", "--yes", "pack"]).assert_success();
    friend.vkmend(call("run", &games[0])).assert_success();
    friend.vkmend(["fixes", "remove", kept(&friend)[0]["id"].as_str().unwrap()]).assert_success();
    assert_eq!(friend.vkmend(call("run", &games[0])).code(), Some(3));
}
