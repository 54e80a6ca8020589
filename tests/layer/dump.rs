//! `VKMEND_DUMP`, `VKMEND_REPLACE`, and the report of what matched nothing.

use std::path::Path;
use std::{fs, thread};

use serde_json::{Value, json};
use vkmend_formats::ShaderId;
use vkmend_host::dump;
use vkmend_testbed::{Driver, Tools, guest, need, read_spirv, write_spirv};

use crate::spy::{self, Stack};
use crate::support::{
    create_modules, execute, faulty, installed, log, mended, module_info, only_warning, sound,
    variant,
};

guest! {
    fn send(shaders: Vec<Vec<u32>>) {
        let stack = Stack::new();
        shaders.iter().for_each(|code| _ = stack.module(&module_info(code)));
    }

    fn lose_the_folder(shaders: Vec<Vec<u32>>) {
        let stack = Stack::new();
        fs::remove_dir_all("dump").unwrap();
        for code in shaders {
            assert_eq!(stack.module(&module_info(&code)).code, mended(&code));
        }
    }

    /// Like a game that looks at the device first, and does not clean up.
    fn send_on_the_second_device(code: Vec<u32>) {
        drop(Stack::new());
        std::env::set_current_dir("/").unwrap();
        Box::leak(Box::new(Stack::new())).module(&module_info(&code));
    }
}

fn index(folder: &Path) -> Vec<Value> {
    let text = fs::read_to_string(folder.join("index.jsonl")).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn the_dump_holds_originals_mended_shaders_and_an_index() {
    let tools = need!(Tools::find());
    let shaders = vec![faulty(&tools, "comp"), sound(&tools, "frag"), vec![1, 2, 3]];
    let run = spy::run().env("VKMEND_DUMP", "a/new folder");
    run.guest(send, [&shaders[..], &shaders].concat()).unwrap();

    let folder = run.home().join("a/new folder");
    let path = |code: &[u32], suffix| folder.join(format!("{}{suffix}", ShaderId::of(code)));
    shaders.iter().for_each(|code| assert_eq!(&read_spirv(path(code, ".spv")), code));
    assert_eq!(read_spirv(path(&shaders[0], ".mended.spv")), mended(&shaders[0]));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 5);

    let [first, second, damaged] = &index(&folder)[..] else { panic!("there are three") };
    assert_eq!(first["id"], ShaderId::of(&shaders[0]).to_string());
    assert_eq!((&first["passes"], &second["passes"]), (&json!(["bitops"]), &json!([])));
    assert_eq!(second["entry_points"], json!([{"stage": "fragment", "name": "main"}]));
    assert_eq!(damaged["entry_points"], json!([]));
}

#[test]
fn racing_processes_dump_each_shader_once() {
    let tools = need!(Tools::find());
    let kinds = [faulty(&tools, "comp"), sound(&tools, "comp")];
    let shaders: Vec<_> = (0..200).map(|n| variant(&kinds[n as usize % 2], n)).collect();
    let run = spy::run().env("VKMEND_DUMP", "dump");
    thread::scope(|scope| {
        for _ in 0..6 {
            scope
                .spawn(|| assert_eq!(run.guest(send, shaders.clone()).assert_success().stderr, ""));
        }
    });
    let folder = run.home().join("dump");
    assert_eq!(index(&folder).len(), 200);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 301);
    for code in shaders {
        assert_eq!(read_spirv(dump::original(&folder, ShaderId::of(&code))), code);
    }
}

#[test]
fn a_folder_that_stops_taking_files_costs_one_warning() {
    let code = faulty(&need!(Tools::find()), "comp");
    let shaders = (0..5).map(|n| variant(&code, n)).collect();
    let outcome = spy::run().env("VKMEND_DUMP", "dump").guest(lose_the_folder, shaders);
    assert!(only_warning(&outcome).contains("VKMEND_DUMP"), "{outcome}");
}

#[test]
fn an_edit_in_the_dump_folder_replaces_the_shader_and_is_mended() {
    let tools = need!(Tools::find());
    let (original, edited) =
        (variant(&sound(&tools, "comp"), 10), variant(&faulty(&tools, "comp"), 100));
    let run = need!(Driver::named("lavapipe-22.3")).mended().env("VKMEND_DUMP", "dump");
    assert_eq!(run.guest(execute, original.clone()).unwrap(), 11);
    let run = run.env("VKMEND_REPLACE", "dump");
    assert_eq!(run.guest(execute, original.clone()).assert_success().stderr, "");

    let path = dump::original(&run.home().join("dump"), ShaderId::of(&original));
    write_spirv(&path, &edited);
    let outcome = run.clone().env("VKMEND_LOG", "info").guest(execute, original);
    assert!(outcome.stderr.contains(": replaced, bitops (1 site)"), "{outcome}");
    assert_eq!(outcome.unwrap(), 133);
    assert_eq!(read_spirv(path), edited);
}

#[test]
fn an_unfit_replacement_is_refused_and_the_original_runs() {
    let tools = need!(Tools::find());
    let original = variant(&sound(&tools, "comp"), 10);
    let run = installed(need!(Driver::named("lavapipe-22.3")).bare()).env("VKMEND_REPLACE", "new");
    let name = format!("new/0x{}.SPV", ShaderId::of(&original).to_string().to_uppercase());
    let (fragment, text) = (sound(&tools, "frag"), tools.disassemble(&original));
    let unfit = [
        (bytemuck::cast_slice(&fragment), "lacks the compute entry point \"main\""),
        (text.as_bytes(), "assembly"),
        (&bytemuck::cast_slice(&original)[..202], "is not used"),
    ];
    for (bytes, cause) in unfit {
        run.write(&name, bytes);
        let outcome = run.guest(execute, original.clone());
        assert!(only_warning(&outcome).contains(cause), "{outcome}");
        assert_eq!(outcome.unwrap(), 11);
    }
}

#[test]
fn what_matched_nothing_is_reported_when_the_process_ends() {
    let code = sound(&need!(Tools::find()), "comp");
    let id = ShaderId::of(&code);
    let run = spy::run().env("VKMEND_RULES", "rules.toml").env("VKMEND_REPLACE", "new");
    let rule = |id| format!("[[rule]]\nshader = \"{id}\"\nenable = \"idiv\"\n");
    run.write("rules.toml", format!("version = 1\n{}{}", rule(id), rule(0xabc.into())));
    for name in [&id.to_string(), "0000000000000def", "0000000000000123.mended", "cube"] {
        run.write(format!("new/{name}.spv"), bytemuck::cast_slice(&code));
    }
    let outcome = run.guest(send_on_the_second_device, code);
    let [misnamed, rule, file] = log(outcome.assert_success())[..] else { panic!("{outcome}") };
    assert!(misnamed.ends_with("ignored: cube.spv"), "{outcome}");
    assert!(rule.contains("rules.toml:5"), "{outcome}");
    assert!(file.ends_with("matched no shader: 0000000000000def.spv"), "{outcome}");
}

#[test]
fn a_program_that_sends_no_shader_reports_nothing() {
    let run = installed(need!(Driver::named("radv-25.0")).bare()).env("VKMEND_REPLACE", "new");
    run.write("new/0000000000000def.spv", "");
    assert!(log(run.guest(create_modules, vec![]).assert_success()).is_empty());
}
