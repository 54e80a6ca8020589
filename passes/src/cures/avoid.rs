//! `avoid`: an instruction is computed from others, for a driver that gets that one wrong.
//!
//! ```text
//! %r = SMax %x %y   =>   %r = x < y ? y : x
//! ```
//!
//! With no name it takes every instruction that it can, but for the plain ones that the others are made of.

mod floats;
mod integers;

use super::opaque::chosen;
use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "avoid",
    cures: "an instruction that the driver computes wrongly",
    is_general: true,
    symptom: Symptom::Compiler,
    syntax: Syntax::Instruction,
    settles: false,
    watches: Watch::ops(&[Op::MemoryModel]),
    run,
    cases,
    ..Pass::EXACT
};

fn run(editor: &mut Editor) -> Result<()> {
    let (module, is_named) = (editor.module, !editor.task.names.is_empty());
    let precise = module.decorated_with(Decoration::NoContraction);
    for operation in chosen(editor).filter(|it| !precise.contains(&it.result)) {
        let operands: Option<Vec<_>> =
            operation.arguments.iter().map(|&id| module.simple_value(id).ok()?).collect();
        let Some((ty, operands)) = module.simple_type(operation.type_id)?.zip(operands) else {
            continue;
        };
        if !is_named && is_plain(operation.operator) {
            continue;
        }
        let build = |b: &mut Builder| {
            integers::rewrite(b, operation.operator, ty, &operands)
                .or_else(|| floats::rewrite(b, operation.operator, ty, &operands))
        };
        if editor.try_replace(&operation, build)? {
            editor.move_decorations(operation.result, None);
        } else if is_named {
            let why = format!("it knows no other way to {} of {ty}", operation.operator.name());
            if !editor.left_out.contains(&why) {
                editor.leave_out(why);
            }
        }
    }
    Ok(())
}

fn is_plain(operator: Operator) -> bool {
    use Op::*;
    let Operator::Core(op) = operator else { return false };
    op.is_between(SNegate, FDiv) || op.is_between(LogicalEqual, Not)
}

fn cases() -> Vec<Case> {
    let (int, float) = (Type::I32, || Input::within(Type::F32, -1000..=1000));
    let fault = "common operations";
    let floats = |name: &str, op: Glsl, reference: fn(f32) -> f32| {
        let emit = move |b: &mut Builder, [x]: [Value; 1]| {
            let quarters = b.fmul(x, 0.25);
            let whole = b.emit(op, x.ty, &[quarters.id]);
            [b.emit(Op::ConvertFToS, x.ty.of(int), &[whole.id])]
        };
        let reference =
            move |[x]: [u64; 1]| Some([reference(f32::from_bits(x as u32) / 4.0) as i32 as u64]);
        Case::new(fault, name.into(), [float()], [int], emit, reference)
    };
    vec![
        Case::of(fault, "SMax".into(), Glsl::SMax, [int; 2], int, |[x, y]| {
            Some((x as i32).max(y as i32) as u64)
        }),
        Case::of(fault, "BitReverse".into(), Op::BitReverse, [int], int, |[x]| {
            Some((x as u32).reverse_bits().into())
        }),
        floats("Floor", Glsl::Floor, f32::floor),
        floats("RoundEven", Glsl::RoundEven, f32::round_ties_even),
    ]
}
