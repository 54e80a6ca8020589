//! A test-only layer that gives lavapipe the faults of drivers that need hardware.
//!
//! It shares no code with vkmend's engine: it rewrites assembly text, between `spirv-dis` and
//! `spirv-as`.

mod division;
mod layer;
mod precision;
mod spoils;
mod text;

use std::env;

use vkmend_testbed::{Run, Tools};

use crate::text::Module;

const NAME: &str = "VK_LAYER_TEST_imitation";
const FAULT: &str = "IMITATED_FAULT";

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    /// 32-bit division through a float reciprocal, as in Turnip, v3dv and panvk before Mesa 22.3.
    InexactDivision,
    /// The same without its refinement, so that ordinary operands show it.
    CoarseDivision,
    /// `RelaxedPrecision` results, and their operands, cut to 16 bits.
    NarrowPrecision,
    /// A compiler that never returns from a relaxed `OpBitCount` of a scalar.
    HangOnBitCount,
    /// A compiler that reverses bits where it should count them, which no pass cures.
    WrongOperation,
    /// A compiler that gets one thing wrong, which the name of the shader's buffer chooses.
    SpoilsByName,
    /// A driver that refuses a module with an arithmetic shift.
    RefusesShiftedSigns,
    /// A device that does not report `shaderInt16`.
    NoInt16,
    /// A device with no clip or cull distances, which fails when it is asked for them.
    NoDistances,
    /// A driver that refuses a graphics pipeline with no fragment stage.
    NeedsFragmentStage,
}

/// Puts the imitation between the driver and all other layers of `run`.
pub fn imitate(run: Run, faults: &[Fault]) -> Run {
    let library =
        env::current_exe().expect("the test has a path").with_file_name("libvkmend_imitation.so");
    let manifest = serde_json::json!({
        "file_format_version": "1.0.0",
        "layer": {
            "name": NAME,
            "type": "GLOBAL",
            "library_path": library,
            "api_version": "1.4.0",
            "implementation_version": "1",
            "functions": {
                "vkGetInstanceProcAddr": "imitation_GetInstanceProcAddr",
                "vkGetDeviceProcAddr": "imitation_GetDeviceProcAddr",
            },
            "description": env!("CARGO_PKG_DESCRIPTION"),
        },
    });
    let manifest = run.write("imitation/layer.json", manifest.to_string());
    run.layer_beneath(NAME, &manifest.with_file_name("")).env(FAULT, format!("{faults:?}"))
}

fn has(fault: Fault) -> bool {
    env::var(FAULT).is_ok_and(|chosen| chosen.contains(&format!("{fault:?}")))
}

/// The module as a driver with the chosen faults would understand it, unless it refuses.
fn spoil(code: &[u32]) -> Option<Vec<u32>> {
    let tools = Tools::find().expect("the test has checked for the tools");
    let mut text = tools.disassemble(code);

    while has(Fault::HangOnBitCount)
        && text.contains("OpBitCount %int")
        && text.contains("RelaxedPrecision")
    {
        std::thread::park();
    }
    let has_distances =
        ["Clip", "Cull"].iter().any(|it| text.contains(&format!("OpCapability {it}Distance")));
    assert!(!(has(Fault::NoDistances) && has_distances), "the device has no distances");
    if has(Fault::WrongOperation) {
        text = text.replace("OpBitCount", "OpBitReverse");
    }
    if has(Fault::SpoilsByName) {
        text = spoils::spoil(&text);
    }
    if has(Fault::NarrowPrecision) {
        text = Module::rewrite(&text, precision::narrow);
    }
    if has(Fault::InexactDivision) {
        text = Module::rewrite(&text, division::approximate::<2>);
    }
    if has(Fault::CoarseDivision) {
        text = Module::rewrite(&text, division::approximate::<1>);
    }
    let refuses = has(Fault::RefusesShiftedSigns) && text.contains("OpShiftRightArithmetic");
    (!refuses).then(|| tools.assemble_as(code[1].to_le_bytes()[1], &text))
}
