//! What large rules files cost: once to load, and then for each shader.

use std::hint::black_box;
use std::time::{Duration, Instant};

use vkmend_formats::ShaderId;
use vkmend_formats::rules::{Change, Rule, RulesFile, Shader, Target};
use vkmend_host::rules::Sources;
use vkmend_passes::PassSet;

const SHADERS: u32 = 10_000;

fn fastest<T>(mut work: impl FnMut() -> T) -> Duration {
    let time = |_| {
        let start = Instant::now();
        black_box(work());
        start.elapsed()
    };
    (0..20).map(time).min().unwrap()
}

fn main() {
    // One word each, so that hashing the code is not what is measured.
    let shaders: Vec<_> = (0..SHADERS).map(|word| [word]).collect();
    let rule = |shaders: &[[u32; 1]]| Rule {
        shaders: shaders.iter().map(|code| ShaderId::of(code)).collect(),
        change: Change::disable(PassSet::ALL),
        ..Rule::default()
    };
    println!("{:24} {:>10} {:>10}", "file", "load", "a shader");
    for (name, rules) in [
        ("one id", RulesFile::from_iter([rule(&shaders[..1])])),
        ("a rule of 10,000 ids", RulesFile::from_iter([rule(&shaders)])),
        ("10,000 rules of one id", shaders.chunks(1).map(rule).collect()),
    ] {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, rules.to_string()).unwrap();
        let sources = Sources { rules: Some(file.path().into()), ..Sources::default() };
        let load = || sources.load().0.for_target(&Target::default());
        let plan = load();
        let matched =
            || shaders.iter().filter(|code| plan.passes(&Shader::new(*code)).is_empty()).count();
        assert_eq!(matched(), rules.rules().map(|rule| rule.shaders.len()).sum::<usize>());
        println!("{name:24} {:>10.2?} {:>10.0?}", fastest(load), fastest(matched) / SHADERS);
    }

    let name = |index: u32| format!("{}.dxil", ShaderId::of(&[index]));
    let rule = |index| Rule { debug_strings: vec![name(index)], ..rule(&[]) };
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, (0..SHADERS).map(rule).collect::<RulesFile>().to_string()).unwrap();
    let sources = Sources { rules: Some(file.path().into()), ..Sources::default() };
    let load = || sources.load().0.for_target(&Target::default());
    let plan = load();
    // Every other one is named by a rule.
    let shaders: Vec<_> = (0..1000).map(|index| named(&name(index * 20))).collect();
    let matched = || shaders.iter().filter(|it| plan.passes(&Shader::new(it)).is_empty()).count();
    assert_eq!(matched(), 500);
    let title = "10,000 debug-strings";
    println!("{title:24} {:>10.2?} {:>10.1?}", fastest(load), fastest(matched) / 1000);
}

/// A module with this `OpString`, and a hundred `OpName`s.
fn named(name: &str) -> Vec<u32> {
    let instruction = |op: spirv::Op, id: u32, text: &str| {
        let text: Vec<u32> = bytemuck::pod_collect_to_vec(format!("{text}\0").as_bytes());
        [&[(text.len() as u32 + 2) << 16 | op as u32, id][..], &text].concat()
    };
    let header = [spirv::MAGIC_NUMBER, 0x1_0000, 0, 200, 0];
    let names = (5..105).flat_map(|id| instruction(spirv::Op::Name, id, &format!("cb0_data{id}")));
    let function = [5 << 16 | 54, 3, 2, 0, 4, 1 << 16 | 56];
    header
        .into_iter()
        .chain(instruction(spirv::Op::String, 1, name))
        .chain(names)
        .chain(function)
        .collect()
}
