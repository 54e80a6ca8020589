//! Any file is refused or understood. Rules print as they read, and saving one keeps the others.

#![no_main]

use std::fs;
use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use vkmend_formats::rules::{Driver, Rule, RulesFile, Shader, Target};
use vkmend_host::rules::{Sources, save};
use vkmend_passes::{Pass, PassSet};

static SHADER: LazyLock<Vec<u32>> =
    LazyLock::new(|| Pass::named("carry").unwrap().cases()[0].shader(1, 3));

const SEEDS: [&str; 4] = [
    include_str!("../../formats/src/rules/built-in.toml"),
    include_str!("../../formats/src/rules/tests/version-1.toml"),
    "#+idiv,-carry\nrule = [{ stage = 'compute', enable = 'all', disable = ['carry'] }]",
    "\u{feff}[[rule]]\r\nnote = '''two\r\nlines'''\r\nshader = 0xab\r\nenable = 'idiv'\r\n",
];

fuzz_target!(init: vkmend_fuzz::sow("rules", SEEDS), |bytes: &[u8]| {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("rules.toml");
    let read = || vkmend_host::rules::read(&path).map(|file| file.rules().cloned().collect::<Vec<Rule>>());
    fs::write(&path, bytes).unwrap();

    // The first line, less a comment sign, also serves as VKMEND_PASSES and as what a driver says.
    let text = String::from_utf8_lossy(bytes);
    let line = text.lines().next().unwrap_or_default().trim_start_matches('#');
    let target = Target { driver: Driver::identify(3, 22 << 22, line, line), ..Target::default() };
    let sources = Sources { passes: line.into(), rules: Some(path.clone()), ..Sources::default() };
    let plan = sources.load().0.for_target(&target);
    assert_eq!(plan.passes(&Shader::new(&SHADER)) - plan.possible(), PassSet::NONE);
    drop(plan.unmatched());

    let Ok(rules) = read() else { return };
    if let Some(last) = rules.last() {
        let added = Rule { note: format!("{} again", "x".repeat(bytes.len())), ..last.clone() };
        if save(&path, last).and_then(|()| save(&path, &added)).is_ok() {
            assert_eq!(read().unwrap(), [&rules[..], &[added]].concat());
        }
    }
    fs::write(&path, RulesFile::from_iter(rules.clone()).to_string()).unwrap();
    assert_eq!(read().unwrap(), rules);
});
