//! `opaque`: the optimiser cannot see what an instruction is given, or where its result goes.
//!
//! So it can neither fold the instruction nor fuse it with another. The veil is a zero that no compiler
//! knows for one: any number's eighth power is 0 or 1, modulo 32.
//!
//! ```text
//! %r = OpFMul %float %x %y   =>   %r = ((x ^ zero1) * (y ^ zero2)) ^ zero3
//! ```

use crate::invocation::Identity;
use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "opaque",
    cures: "instructions that the driver folds or fuses wrongly",
    is_general: true,
    symptom: Symptom::Compiler,
    syntax: Syntax::Instruction,
    settles: false,
    watches: Watch::ops(&[Op::MemoryModel]),
    run,
    ..Pass::EXACT
};

/// Bits of the power, for each operand and for the result. Equal veils would cancel.
const MASKS: [u32; 4] = [4, 8, 16, 12];
const RESULT_MASK: u32 = 28;
/// A constant is not even in the module as it was.
const SCRAMBLE: u32 = 0x5a5a_5a40;

/// The instructions that the pass's value names; with none, all of arithmetic. One whose result is
/// rounded by a decoration must go straight to its store.
pub(super) fn chosen<'m>(editor: &Editor<'m>) -> impl Iterator<Item = Operation<'m>> + use<'m> {
    let (module, names) = (editor.module, editor.task.names);
    let named = Vec::from_iter(names.iter().flat_map(|it| Operator::named(it)));
    let rounded = module.decorated_with(Decoration::FPRoundingMode);
    let operations = module.functions().filter_map(|it| module.operation(it));
    operations.filter(move |it| {
        let moves =
            it.instruction.op().is_some_and(|it| it.is_between(Op::VectorShuffle, Op::Transpose));
        it.operator.is_pure()
            && (named.contains(&it.operator) || named.is_empty() && !moves)
            && !rounded.contains(&it.result)
    })
}

fn run(editor: &mut Editor) -> Result<()> {
    let (module, mut power) = (editor.module, None);
    // A module may be allowed to convert a narrow type, and no more.
    let computable = |id| {
        let value = module.simple_value(id).ok()??;
        value.ty.needs().is_none_or(|it| module.declares_any(it)).then_some(value)
    };
    for operation in chosen(editor) {
        let (instruction, mut operands) =
            (operation.instruction, operation.instruction.operands().to_vec());
        let uses = module.possible_uses(instruction).into_iter().skip(1);
        let veiled = Vec::from_iter(uses.filter_map(|(place, id)| Some((place, computable(id)?))));
        let result = computable(operation.result);
        if veiled.is_empty() && result.is_none() {
            continue;
        }
        let power = match power {
            Some(known) => known,
            None => *power.insert(declare_power(editor)?),
        };
        let mut compute = |b: &mut Builder, id: Id| {
            let power = b.load_value(power, Type::U32);
            for (&(place, value), &mask) in veiled.iter().zip(MASKS.iter().cycle()) {
                operands[place] = veil(b, value, power, mask).id;
            }
            operands[1] = id;
            b.like(instruction, &operands);
            power
        };
        let Some(result) = result else {
            editor.rewrite(instruction, |b| _ = compute(b, operation.result))?;
            continue;
        };
        let own = editor.fresh_id();
        editor.move_decorations(result.id, Some(own));
        editor.replace(&operation, |b| {
            let power = compute(b, own);
            veil(b, Value { id: own, ..result }, power, RESULT_MASK)
        })?;
    }
    Ok(())
}

/// A variable that each entry point first sets to a number whose bits 1 to 4 are zero.
pub(super) fn declare_power(editor: &mut Editor) -> Result<Pointer> {
    let (module, variable) = (editor.module, editor.private_variable(Type::U32)?);
    for entry in module.entries()? {
        let (identity, bodies) = (Identity::declare(editor, entry)?, module.bodies()?);
        editor.insert(bodies.functions[bodies.function(entry.function)?].first_statement, |b| {
            let [x, ..] = identity.load(b);
            let power = (0..3).fold(x, |x, _| b.imul(x, x));
            b.store(variable, power.id);
        });
    }
    Ok(variable)
}

fn veil(b: &mut Builder, x: Value, power: Value, mask: u32) -> Value {
    let zero = b.and(power, mask);
    if x.ty.bits != 32 {
        let (never, nothing) = (b.ine(zero, 0), b.constant(x.ty, 0));
        return b.select(never, nothing, x);
    }
    let is_old = x.id < b.editor.module.bound();
    let (bits, zero) = match is_old.then(|| b.editor.module.constant(x).ok()?).flatten() {
        Some(lanes) => {
            let scrambled = lanes.map(|it| it ^ u64::from(SCRAMBLE));
            (b.constant_lanes(x.ty.as_unsigned(), scrambled), b.or(zero, SCRAMBLE))
        }
        None => (b.as_unsigned(x), zero),
    };
    let zero = b.splat(zero, x.ty.lanes);
    let veiled = b.xor(bits, zero);
    b.bitcast(veiled, x.ty)
}
