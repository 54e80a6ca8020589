//! `vkmend report` beside spirv-reduce, on RADV 20.3's crash in a shader of 5,000 instructions.
//!
//! spirv-reduce must be on the PATH. Its test of a candidate is `vkmend replay`, which takes any crash.

#[path = "../tests/check/buried.rs"]
mod buried;

use std::os::unix::fs::PermissionsExt;
use std::time::{Duration, Instant};
use std::{env, fs};

use vkmend_gpu::Device;
use vkmend_passes::reduce::instruction_count;
use vkmend_testbed::{Driver, Tools, read_spirv, vkmend, write_spirv};

fn main() {
    if let Some(path) = env::args().find(|it| it.ends_with(".spv")) {
        return drop(Device::first().unwrap().compute_pipeline(&read_spirv(path)));
    }
    let (tools, driver) = (Tools::find().unwrap(), Driver::named("radv-20.3").unwrap());
    println!(
        "| shader | reducer | instructions | seconds | runs of the driver |\n| --- | --- | --: | --: | --: |"
    );
    let in_a_loop = format!("for (uint k = 0; k < v; k++) if (k % 3 == 1) {{ {} }}", buried::MARK);
    for (name, statement) in [("in line", buried::MARK), ("in a loop", &in_a_loop)] {
        let run = driver.bare().time_limit(Duration::from_secs(3600));
        let code = tools.compute(&buried::buried(
            &mut fastrand::Rng::with_seed(1),
            "Words",
            statement,
            400,
        ));
        let code = tools.assemble_as(3, &buried::with_extended_multiply(&tools.disassemble(&code)));
        write_spirv(run.home().join("whole.spv"), &code);
        let row = |reducer: &str, start: Instant, file: &str, runs: &str| {
            let (seconds, left) =
                (start.elapsed().as_secs(), instruction_count(&read_spirv(run.home().join(file))));
            println!(
                "| {name} | {reducer} | {} to {left} | {seconds} | {runs} |",
                instruction_count(&code)
            );
        };

        let (start, own) = (Instant::now(), env::current_exe().unwrap());
        let outcome = run.vkmend([
            "report",
            "-o",
            "case",
            "--passes",
            "none",
            "--",
            own.to_str().unwrap(),
            "whole.spv",
        ]);
        let runs = outcome
            .assert_success()
            .stdout
            .split(" runs")
            .next()
            .and_then(|it| it.rsplit(' ').next());
        row("vkmend", start, "case/reduced.spv", runs.unwrap());

        let test = format!(
            "#!/bin/sh\necho >> runs\ncp \"$1\" case/reduced.spv\n{:?} replay case >/dev/null 2>&1\ntest $? = 1\n",
            vkmend()
        );
        fs::set_permissions(run.write("test", test), fs::Permissions::from_mode(0o755)).unwrap();
        let start = Instant::now();
        run.command([
            "spirv-reduce",
            "whole.spv",
            "-o",
            "theirs.spv",
            "--step-limit=100000",
            "--",
            "./test",
        ])
        .assert_success();
        row(
            "spirv-reduce",
            start,
            "theirs.spv",
            &fs::read(run.home().join("runs")).unwrap().len().to_string(),
        );
    }
}
