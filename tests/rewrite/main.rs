//! The engine and the arithmetic passes, on hand-written and compiled modules.

mod composition;
mod damage;
mod engine;
mod frexp;
mod idiv;
mod memory;
mod precision;

use vkmend_passes::{Pass, PassSet, mend};
use vkmend_testbed::Tools;

vkmend_testbed::harness!();

fn passes(names: &str) -> PassSet {
    names.split(',').map(|name| Pass::named(name).unwrap()).collect()
}

/// For [`Tools::compute`], with three opaque operands: `%x`, `%f` and `%byte`.
fn shader(annotations: &str, declarations: &str, body: &str) -> String {
    format!(
        "OpCapability Int16
        OpCapability Int64
        OpCapability ImageQuery
        {annotations}
        %x = OpUndef %uint
        %f = OpUndef %float
        %byte = OpUndef %uchar
        {declarations}
        {body}"
    )
}

/// Mends `code`, and checks that the output is valid and that mending it again changes nothing.
#[track_caller]
fn mended(tools: &Tools, code: &[u32], names: &str) -> Vec<u32> {
    let outcome = mend(code, passes(names), &Default::default()).unwrap();
    assert_eq!(outcome.skipped, []);
    let output = outcome.code.expect("a pass applies");
    tools.validate(&output).unwrap_or_else(|why| panic!("{why}\n{}", tools.disassemble(&output)));
    assert_eq!(mend(&output, passes(names), &Default::default()).unwrap().applied, []);
    output
}

/// The offset of each instruction.
fn offsets(code: &[u32]) -> impl Iterator<Item = usize> {
    let next = |&offset: &usize| Some(offset + (code[offset] >> 16) as usize);
    std::iter::successors(Some(5), move |offset| next(offset).filter(|&end| end < code.len()))
}

fn find(code: &[u32], op: vkmend_spirv::Op) -> Option<usize> {
    offsets(code).find(|&offset| code[offset] & 0xffff == op as u32)
}
