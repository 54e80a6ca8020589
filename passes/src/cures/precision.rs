//! `precision`: takes RelaxedPrecision off results whose operands must keep all their bits.
//!
//! RelaxedPrecision on a result lets a driver cut the *operands* to 16 bits too. GLSL declares
//! `bitCount` to return `lowp`, and front ends carry that over: glslang did until 2016, and still
//! does for `findLSB(0x10000)` and `packHalf2x16`. Drivers that narrow, such as Turnip, then count
//! the bits of half a word.
//!
//! ```text
//! OpDecorate %n RelaxedPrecision      =>
//! %n = OpBitCount %int %highp             %n = OpBitCount %int %highp
//! ```

mod cases;

use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "precision",
    cures: "RelaxedPrecision on bit counts, packing and the like, which lets drivers cut operands",
    symptom: Symptom::Numbers,
    on_by_default: true,
    watches: WATCH,
    run,
    cases: cases::all,
    ..Pass::EXACT
};

/// The operations that need whole operands, and the two ways to relax a result.
const WATCH: Watch = {
    use {Glsl::*, Op::*};
    Watch {
        ops: &[
            BitCount,
            BitReverse,
            Bitcast,
            IAddCarry,
            ISubBorrow,
            UMulExtended,
            SMulExtended,
            ImageQuerySize,
            ImageQuerySizeLod,
            BitFieldInsert,
            BitFieldSExtract,
            BitFieldUExtract,
            GroupDecorate,
        ],
        glsl: &[
            FindILsb,
            FindSMsb,
            FindUMsb,
            Frexp,
            FrexpStruct,
            Ldexp,
            PackSnorm4x8,
            PackUnorm4x8,
            PackSnorm2x16,
            PackUnorm2x16,
            PackHalf2x16,
            PackDouble2x32,
            UnpackSnorm4x8,
            UnpackUnorm4x8,
            UnpackSnorm2x16,
            UnpackUnorm2x16,
            UnpackHalf2x16,
            UnpackDouble2x32,
        ],
        decorations: &[Decoration::RelaxedPrecision],
    }
};

fn run(editor: &mut Editor) -> Result<()> {
    let module = editor.module;
    if !may_apply(module) {
        return Ok(());
    }
    let mut relaxed = module.decorated_with(Decoration::RelaxedPrecision);
    let mut exact = FxHashSet::default();
    // In order, so that a bit field sees whether its base has just lost the decoration.
    for operation in module.operations() {
        if needs_whole_operands(&operation, &relaxed) && relaxed.remove(&operation.result) {
            exact.insert(operation.result);
            editor.count_site()?;
        }
    }
    if !exact.is_empty() {
        editor.undecorate(|id, it| it == Some(Decoration::RelaxedPrecision) && exact.contains(&id));
    }
    Ok(())
}

/// A quick way out: most modules relax nothing, and the others rarely a watched operation.
fn may_apply(module: &Module) -> bool {
    let globals = module.watched().take_while(|it| it.offset < module.functions_offset());
    let mut targets = globals.filter_map(relaxed_target).peekable();
    if targets.peek().is_none() {
        return false;
    }
    let mut results: Vec<Id> = module.operations().map(|it| it.result).collect();
    results.sort_unstable();
    targets.any(|id| results.binary_search(&id).is_ok())
        || module.watched().any(|it| it.is(Op::GroupDecorate))
}

fn needs_whole_operands(operation: &Operation, relaxed: &FxHashSet<Id>) -> bool {
    match operation.operator {
        Operator::Core(Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract) => {
            operation.arguments.first().is_some_and(|base| !relaxed.contains(base))
        }
        operator => WATCH.has(operator),
    }
}

fn relaxed_target(instruction: Instruction) -> Option<Id> {
    match *instruction.operands() {
        [target, decoration] if instruction.is(Op::Decorate) => {
            (decoration == Decoration::RelaxedPrecision as u32).then_some(target)
        }
        _ => None,
    }
}
