//! The rewrite's speed on shipped shaders (`scripts/corpus`), beside other tools, and how it scales.

mod growth;

use std::hint::black_box;
use std::process::Command;
use std::time::{Duration, Instant};

use rspirv::binary::Assemble;
use vkmend_mend::Offline;
use vkmend_passes::{PassSet, mend};
use vkmend_testbed::{Tools, need, read_spirv, write_spirv};

/// Longer than most bursts of a virtual machine's neighbours.
const PATIENCE: Duration = Duration::from_secs(3);

/// The fastest of the rounds that start within `period`, and of at least two.
fn best_within(period: Duration, mut work: impl FnMut()) -> Duration {
    let end = Instant::now() + period;
    let once = |_| {
        let start = Instant::now();
        work();
        start.elapsed()
    };
    (0..).take_while(|&round| round < 2 || Instant::now() < end).map(once).min().unwrap_or_default()
}

fn report(what: &str, modules: &[&Vec<u32>], time: Duration) {
    let bytes: usize = modules.iter().map(|code| 4 * code.len()).sum();
    println!("| {what} | {} | {:.0} |", modules.len(), bytes as f64 / time.as_secs_f64() / 1e6);
}

fn sweep<T>(what: &str, modules: &[&Vec<u32>], work: impl Fn(&[u32]) -> T) {
    let time =
        best_within(PATIENCE, || modules.iter().for_each(|code| drop(black_box(work(code)))));
    report(what, modules, time);
}

fn throughput(corpus: &[Vec<u32>]) {
    let all: Vec<&Vec<u32>> = corpus.iter().collect();
    println!("| operation | modules | MB/s |\n| --- | --: | --: |");
    sweep("allocate and copy", &all, <[u32]>::to_vec);
    for (name, passes) in [("default passes", PassSet::DEFAULT), ("all passes", PassSet::ALL)] {
        let (rewritten, untouched): (Vec<_>, Vec<_>) = all
            .iter()
            .partition(|code| Offline::default().mend(code, passes).unwrap().code.is_some());
        for (kind, modules) in [("needing nothing", untouched), ("rewritten", rewritten)] {
            if !modules.is_empty() {
                sweep(&format!("{name}, {kind}"), &modules, |code| {
                    Offline::default().mend(code, passes)
                });
            }
        }
    }

    let loads = |code: &&Vec<u32>| rspirv::dr::load_words(code).is_ok();
    let loadable: Vec<&Vec<u32>> = all.iter().copied().filter(loads).collect();
    sweep("rspirv, load and assemble", &loadable, |code| {
        rspirv::dr::load_words(code).unwrap().assemble()
    });
    spirv_opt(&all);
}

/// On the modules that it rewrites.
fn each_pass(corpus: &[Vec<u32>]) {
    println!("\n| pass | modules | MB/s |\n| --- | --: | --: |");
    for pass in PassSet::EVERY.iter() {
        let mend = |code: &[u32]| Offline::default().mend(code, pass.into()).unwrap().code;
        let modules = Vec::from_iter(corpus.iter().filter(|code| mend(code).is_some()));
        if !modules.is_empty() {
            let time = best_within(PATIENCE / 4, || {
                modules.iter().for_each(|it| drop(black_box(mend(it))))
            });
            report(&format!("`{pass}`"), &modules, time);
        }
    }
}

/// Less the cost of starting it, which is taken from the smallest module.
fn spirv_opt(corpus: &[&Vec<u32>]) {
    let program = need!(vkmend_testbed::program("spirv-opt"));
    let folder = tempfile::tempdir().unwrap();
    let time = |code: &[u32], period| {
        write_spirv(folder.path().join("in"), code);
        let mut command = Command::new(&program);
        command.args(["--skip-validation", "in", "-o", "/dev/null"]).current_dir(&folder);
        best_within(period, || assert!(command.status().unwrap().success()))
    };
    let mut by_size = corpus.to_vec();
    by_size.sort_by_key(|code| code.len());
    let start_up = time(by_size[0], PATIENCE);
    let largest = &by_size[by_size.len().saturating_sub(100)..];
    let total =
        largest.iter().map(|code| time(code, Duration::ZERO).saturating_sub(start_up)).sum();
    report("`spirv-opt`, no pass, no validation, less its start-up", largest, total);
}

/// A shader of `size` operations, `sites` of which `bitops` rewrites.
fn synthetic(tools: &Tools, size: usize, sites: usize) -> Vec<u32> {
    let operation = |i| if i % (size / sites) == 0 { "OpBitReverse" } else { "OpNot" };
    let body: String = (0..size).map(|i| format!("%r{i} = {} %uchar %x\n", operation(i))).collect();
    tools.compute(&format!("%x = OpUndef %uchar\n{body}"))
}

fn scaling(tools: &Tools) {
    println!("\n| operations | sites | µs |\n| --: | --: | --: |");
    for (size, sites) in
        [(10_000, 10), (100_000, 10), (10_000, 1000), (10_000, 10_000), (100_000, 10_000)]
    {
        let code = synthetic(tools, size, sites);
        let time = best_within(PATIENCE, || {
            drop(black_box(mend(&code, PassSet::DEFAULT, &Default::default())))
        });
        println!("| {size} | {sites} | {:.0} |", time.as_secs_f64() * 1e6);
    }
}

fn main() {
    let chosen = Vec::from_iter(std::env::args().skip(1).filter(|it| it != "--bench"));
    let is_chosen = |part: &str| chosen.is_empty() || chosen.iter().any(|it| it == part);
    let corpus: Vec<Vec<u32>> = need!(vkmend_testbed::corpus()).iter().map(read_spirv).collect();
    let tools = need!(Tools::find());
    if is_chosen("sets") {
        throughput(&corpus);
    }
    if is_chosen("passes") {
        each_pass(&corpus);
    }
    if is_chosen("growth") {
        scaling(&tools);
        growth::report(&tools);
    }
}
