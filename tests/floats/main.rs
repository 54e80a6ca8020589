//! The `float8` and `bfloat16` passes, and the extensions that the layer offers with them.

mod accumulators;
mod conversions;
mod device;
mod matrices;
mod places;
mod reference;
mod rewrite;

use vkmend_gpu::Device;
use vkmend_passes::{Pass, PassSet, mend};
use vkmend_testbed::{Driver, Run, Tools, Validation, guest};

vkmend_testbed::harness!();

const PRELUDE: &str = "#version 450
    #extension GL_EXT_bfloat16 : require
    #extension GL_EXT_float_e4m3 : require
    #extension GL_EXT_float_e5m2 : require
    #extension GL_EXT_shader_explicit_arithmetic_types : require
";

fn both_passes() -> PassSet {
    ["float8", "bfloat16"].map(|name| Pass::named(name).unwrap()).into_iter().collect()
}

fn emulating(driver: &Driver) -> Run {
    driver.mended().passes("+float8,+bfloat16").validation(Validation::Below)
}

fn compute(tools: &Tools, source: &str) -> Vec<u32> {
    tools.glsl("comp", &format!("{PRELUDE}{source}"))
}

/// Lowers `code`, and checks that the output is valid, free of small floats, and final.
#[track_caller]
fn lowered(tools: &Tools, code: &[u32]) -> Vec<u32> {
    let mended = mend(code, both_passes(), &Default::default()).unwrap();
    assert_eq!(mended.skipped, []);
    let output = mended.code.expect("a pass applies");
    let text = tools.disassemble(&output);
    tools.validate(&output).unwrap_or_else(|why| panic!("{why}\n{text}"));
    for trace in ["Float8", "BFloat16", "SPV_EXT_float8", "SPV_KHR_bfloat16"] {
        assert!(!text.contains(trace), "{trace} is left in\n{text}");
    }
    assert_eq!(mend(&output, both_passes(), &Default::default()).unwrap().code, None);
    output
}

guest! {
    /// Runs one workgroup of each shader on its buffer.
    fn run_each(jobs: Vec<(Vec<u32>, Vec<u32>)>) -> Vec<Vec<u32>> {
        let device = Device::first().unwrap();
        jobs.iter().map(|(code, words)| device.run(code, words, 1).unwrap()).collect()
    }
}
