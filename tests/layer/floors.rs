//! The layer's files stand on floors: no import goes up or in a circle, and no feature imports another.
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
        sources.insert(module, fs::read_to_string(path).unwrap());
        return;
    }
    for entry in fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()) {
        let name = entry.file_stem().unwrap().to_str().unwrap();
        let own = (!["mod", "lib"].contains(&name)).then(|| name.into());
        read(&entry, module.iter().cloned().chain(own).collect(), sources);
    }
}

fn layer() -> Sources {
    let mut sources = Sources::new();
    read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("layer/src"), Module::new(), &mut sources);
    sources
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
    ends.into_iter().filter_map(file).collect()
}

fn faults(sources: &Sources) -> Vec<String> {
    let declared = sources[&Module::new()].lines().filter_map(|line| line.strip_prefix("mod "));
    let floors: Vec<_> = declared.map(|rest| rest.trim_end_matches(';')).collect();
    let depth = |module: &Module| floors.iter().position(|floor| *floor == module[0]);

    let mut faults = Vec::new();
    // Between siblings, where a folder stands for all that it holds.
    let mut edges = BTreeSet::new();
    for from in sources.keys() {
        for to in imports(sources, from) {
            let Some(fork) = from.iter().zip(&to).position(|(a, b)| a != b) else { continue };
            let import = format!("{} imports {}", from.join("::"), to.join("::"));
            if depth(&to) < depth(from) {
                faults.push(format!("{import}, from a floor above"));
            } else if fork == 1 && from[0] == "features" {
                faults.push(format!("{import}, from another feature"));
            } else {
                edges.insert([from, &to].map(|module| module[..=fork].join("::")));
            }
        }
    }
    // What remains, once no import leads to a file that imports nothing, holds a circle.
    while let Some(last) =
        edges.iter().find(|[_, to]| edges.iter().all(|[from, _]| from != to)).cloned()
    {
        edges.remove(&last);
    }
    faults.extend(edges.iter().map(|[from, to]| format!("{from} imports {to}, towards a circle")));
    faults
}

#[test]
fn no_import_goes_up_or_sideways_or_in_a_circle() {
    assert_eq!(faults(&layer()), [""; 0]);
}

#[test]
fn each_kind_of_bad_import_is_found() {
    for (file, line, fault) in [
        ("vulkan::newer", "use crate::{vulkan::{}, state::device::{self as d, X}};", "floor above"),
        ("process::guard", "fn f() { super::super::hooks::device::create() }", "floor above"),
        ("features::code::job", "use crate::features::live::Live;", "another feature"),
        ("process::guard", "use super::settings::Settings;", "circle"),
    ] {
        let mut sources = layer();
        let module: Module = file.split("::").map(String::from).collect();
        sources.get_mut(&module).unwrap().insert_str(0, &format!(";{line}\n"));
        let found = faults(&sources);
        assert!(found.iter().any(|it| it.starts_with(file) && it.ends_with(fault)), "{found:?}");
    }
}
