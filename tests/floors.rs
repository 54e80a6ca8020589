//! Imports go down, as docs/architecture.md says: between crates, between the floors of the layer and
//! of the command, and never in a circle. No feature imports another, and no verb.
//!
//! A folder's `mod.rs` and the files that it declares may use each other, as parts of one module.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use regex_lite::Regex;

/// The path of a module below `crate`.
type Module = Vec<String>;
/// The text of each file.
type Sources = BTreeMap<Module, String>;

fn read(path: &Path, module: Module, sources: &mut Sources) {
    if path.is_file() {
        if path.extension().is_some_and(|it| it == "rs") && !module.contains(&"tests".into()) {
            sources.insert(module, fs::read_to_string(path).unwrap());
        }
        return;
    }
    for entry in fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()) {
        let name = entry.file_stem().unwrap().to_str().unwrap();
        let own = (!["mod", "lib", "main"].contains(&name)).then(|| name.into());
        read(&entry, module.iter().cloned().chain(own).collect(), sources);
    }
}

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
/// Folders whose members do not know each other.
const APART: [&str; 2] = ["features", "verbs"];

fn sources(folder: &str) -> Sources {
    let below = if folder == "src" { "" } else { "src" };
    let mut sources = Sources::new();
    read(&Path::new(ROOT).join(folder).join(below), Module::new(), &mut sources);
    sources
}

/// The rows of the manual's table that starts with `heading`, as the names that each cell quotes.
fn table(heading: &str) -> Vec<Vec<Vec<String>>> {
    let manual = fs::read_to_string(Path::new(ROOT).join("docs/architecture.md")).unwrap();
    let table = manual.split_once(&format!("\n| {heading} |")).unwrap_or_default().1;
    let rows = table.lines().skip(2).take_while(|line| line.starts_with('|'));
    let names = |cell: &str| {
        let quoted = cell.split('`').skip(1).step_by(2);
        Vec::from_iter(quoted.map(|name| name.trim_end_matches('/').to_string()))
    };
    rows.map(|row| row.split('|').skip(1).map(names).collect()).collect()
}

/// The folder of each crate, and those that it may use.
fn crates() -> BTreeMap<String, Vec<String>> {
    table("crate").into_iter().map(|row| (row[0][0].clone(), row[2].clone())).collect()
}

/// Follows a path or a tree of paths, such as `a::{b, c::D}`, and notes where each ends.
fn follow<'a>(
    tokens: &mut impl Iterator<Item = &'a str>,
    mut path: Module,
    ends: &mut Vec<Module>,
) -> Option<&'a str> {
    loop {
        match tokens.next()? {
            "{" => while follow(tokens, path.clone(), ends)? == "," {},
            "}" => return Some("}"),
            "crate" => path.clear(),
            "super" => drop(path.pop()),
            "self" => {}
            name => path.push(name.into()),
        }
        let mut after = tokens.next()?;
        if after == "as" {
            after = tokens.nth(1)?;
        }
        if after != "::" {
            ends.push(path);
            return Some(after);
        }
    }
}

/// The files that `module` names, in a `use` or anywhere else outside its comments and tests.
fn imports(sources: &Sources, module: &Module) -> BTreeSet<Module> {
    let text = sources[module].split("#[cfg(test)]\nmod tests {").next().unwrap();
    let tokens = Regex::new(r"//.*|\w+|::|\S").unwrap();
    let tokens: Vec<_> =
        tokens.find_iter(text).map(|it| it.as_str()).filter(|it| !it.starts_with("//")).collect();
    let mut ends = Vec::new();
    for (at, window) in tokens.windows(3).enumerate() {
        if let [before, "crate" | "super" | "self", "::"] = *window
            && before != "::"
        {
            follow(&mut tokens[at + 1..].iter().copied(), module.clone(), &mut ends);
        }
    }
    let file = |end: Module| {
        (0..=end.len())
            .rev()
            .map(|length| end[..length].to_vec())
            .find(|it| sources.contains_key(it))
    };
    // What a parent only passes on comes from the file that defines it.
    let origin = |end: Module| {
        let (name, parent) = end.split_last()?;
        let passed_on = Regex::new(&format!(r"use (\w+)::[^;]*\b{name}\b")).ok()?;
        let child = passed_on.captures(sources.get(parent)?)?[1].to_string();
        Some([parent, &[child]].concat()).filter(|it| sources.contains_key(it))
    };
    ends.into_iter().filter_map(|end| origin(end.clone()).or(file(end))).collect()
}

fn faults(folder: &str, sources: &Sources) -> Vec<String> {
    let floors = table(&format!("floor of `{folder}/`"));
    let depth = |module: &Module| floors.iter().position(|row| row[0][0] == module[0]);

    let tops = sources.keys().filter(|it| it.len() == 1 && !floors.is_empty());
    let strays = tops.filter(|it| depth(it).is_none());
    let mut faults = Vec::from_iter(strays.map(|it| format!("the manual has no floor {}", it[0])));
    // Between siblings, where a folder stands for all that it holds.
    let mut edges = BTreeSet::new();
    for from in sources.keys() {
        for to in imports(sources, from) {
            let Some(fork) = from.iter().zip(&to).position(|(a, b)| a != b) else { continue };
            let import = format!("{} imports {}", from.join("::"), to.join("::"));
            if depth(&to) < depth(from) {
                faults.push(format!("{import}, from a floor above"));
            } else if fork == 1 && APART.contains(&&*from[0]) {
                faults.push(format!("{import}, which stands apart"));
            } else {
                edges.insert([from, &to].map(|module| module[..=fork].join("::")));
            }
        }
    }
    // What remains, once every chain of imports has lost its loose ends, holds a circle.
    while let Some(last) = edges
        .iter()
        .find(|[start, end]| {
            edges.iter().all(|[from, _]| from != end) || edges.iter().all(|[_, to]| to != start)
        })
        .cloned()
    {
        edges.remove(&last);
    }
    faults.extend(edges.iter().map(|[from, to]| format!("{from} imports {to}, in a circle")));
    faults
}

#[test]
fn each_crate_uses_what_the_manual_says_and_stands_below_its_users() {
    let manifest = |folder: &str| {
        let path =
            Path::new(ROOT).join(if folder == "src" { "" } else { folder }).join("Cargo.toml");
        fs::read_to_string(path).unwrap().parse::<toml::Table>().unwrap()
    };
    let crates = crates();
    for member in manifest("src")["workspace"]["members"].as_array().unwrap() {
        let member = member.as_str().unwrap();
        assert!(crates.contains_key(member) || member.starts_with("tests/"), "{member} has no row");
    }
    for (folder, allowed) in &crates {
        let manifest = manifest(folder);
        let used = manifest["dependencies"].as_table().unwrap().keys();
        for name in used.filter_map(|name| name.strip_prefix("vkmend-")) {
            assert!(allowed.iter().any(|it| it == name), "{folder} uses {name}");
        }
        assert!(allowed.iter().all(|lower| !crates[lower].contains(folder)), "{folder}");
    }
}

#[test]
fn no_import_goes_up_or_sideways_or_in_a_circle() {
    let of = |folder: String| {
        faults(&folder, &sources(&folder)).into_iter().map(move |it| format!("{folder}: {it}\n"))
    };
    let all: String = crates().into_keys().flat_map(of).collect();
    assert!(all.is_empty(), "{all}");
}

#[test]
fn each_kind_of_bad_import_is_found() {
    for (folder, file, line, fault) in [
        (
            "layer",
            "vulkan::newer",
            "use crate::{vulkan::{}, hooks::device::{self as d, X}};",
            "floor above",
        ),
        (
            "layer",
            "process::guard",
            "fn f() { super::super::hooks::device::create() }",
            "floor above",
        ),
        ("layer", "features::code", "use crate::features::live::Live;", "apart"),
        ("layer", "process::guard", "use super::settings::Settings;", "circle"),
        ("src", "verbs::fix", "use super::run;", "apart"),
        ("src", "ui", "use crate::verbs::run;", "floor above"),
        ("formats", "id", "use crate::Subject;", "circle"),
    ] {
        let mut sources = sources(folder);
        let module: Module = file.split("::").map(String::from).collect();
        sources.get_mut(&module).unwrap().insert_str(0, &format!(";{line}\n"));
        let found = faults(folder, &sources);
        assert!(found.iter().any(|it| it.starts_with(file) && it.ends_with(fault)), "{found:?}");
    }
}
