//! `no-contraction`: float arithmetic is done as written, neither fused nor rearranged.
//!
//! A driver may fuse `a * b + c` in one shader and not in the next, or cancel `(a + b) - a`. That
//! opens cracks between meshes, and undoes compensated sums and rounding tricks.
//!
//! ```text
//! %r = OpFAdd %float %x %y   =>   OpDecorate %r NoContraction
//!                                 %r = OpFAdd %float %x %y
//! ```
//!
//! SPV_KHR_float_controls2 forbids that decoration beside its fast-math flags, so where a module
//! has those, the flags that allow the same things are cleared instead.

mod cases;

use spirv::FPFastMathMode as Flags;

use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "no-contraction",
    cures: "cracks and drift where a driver fuses or rearranges float arithmetic",
    symptom: Symptom::Geometry,
    watches: Watch { ops: WATCHED, glsl: &[Glsl::Fma], decorations: &[Decoration::FPFastMathMode] },
    run,
    cases: cases::all,
    ..Pass::EXACT
};

/// One that holds flags, and the arithmetic.
const WATCHED: &[Op] = {
    use Op::*;
    &[
        ExecutionModeId,
        FNegate,
        FAdd,
        FSub,
        FMul,
        FDiv,
        FRem,
        FMod,
        VectorTimesScalar,
        MatrixTimesScalar,
        VectorTimesMatrix,
        MatrixTimesVector,
        MatrixTimesMatrix,
        OuterProduct,
        Dot,
    ]
};
const ARITHMETIC: &[Op] = WATCHED.split_at(1).1;

/// What Vulkan assumes of an instruction that lacks NoContraction.
const LIBERTIES: u32 = Flags::ALLOW_CONTRACT.bits()
    | Flags::ALLOW_REASSOC.bits()
    | Flags::ALLOW_RECIP.bits()
    | Flags::ALLOW_TRANSFORM.bits();

/// Flags that lack one of these make a module need `shaderSignedZeroInfNanPreserve`.
const ASSUMPTIONS: u32 = Flags::NOT_NAN.bits() | Flags::NOT_INF.bits() | Flags::NSZ.bits();

/// For each entry function that has any, its default flags by float type.
type Defaults = FxHashMap<Id, FxHashMap<Id, u32>>;

fn run(editor: &mut Editor) -> Result<()> {
    let module = editor.module;
    let defaults = clear_flags(editor)?;
    let mut mixed = (!defaults.is_empty()).then(|| Mixed::of(module, &defaults)).transpose()?;
    let mut settled = module.decorated_with(Decoration::NoContraction);
    settled.extend(module.decorated_with(Decoration::FPFastMathMode));
    for operation in module.operations() {
        let arithmetic = match operation.operator {
            Operator::Core(op) => ARITHMETIC.contains(&op),
            Operator::Glsl(op) => op == Glsl::Fma,
        };
        if !arithmetic || settled.contains(&operation.result) {
            continue;
        }
        match &mut mixed {
            Some(mixed)
                if let Some(function) =
                    module.bodies()?.function_at(operation.instruction.offset)
                    && mixed.with_defaults[function] =>
            {
                if !mixed.without_defaults[function] {
                    continue;
                }
                let flags = mixed.shared_flags(module, operation.type_id)?;
                editor.decorate(operation.result, Decoration::FPFastMathMode, &[flags]);
            }
            _ => editor.decorate(operation.result, Decoration::NoContraction, &[]),
        }
        editor.count_site()?;
    }
    Ok(())
}

/// An entry point with defaults may share a function with one that has none.
struct Mixed<'a> {
    defaults: &'a Defaults,
    /// By function: whether it runs for such an entry point.
    with_defaults: Vec<bool>,
    without_defaults: Vec<bool>,
    flags: FxHashMap<Id, u32>,
}

impl<'a> Mixed<'a> {
    fn of(module: &Module, defaults: &'a Defaults) -> Result<Self> {
        Ok(Self {
            defaults,
            with_defaults: module.functions_of(|it| defaults.contains_key(&it.function))?,
            without_defaults: module.functions_of(|it| !defaults.contains_key(&it.function))?,
            flags: FxHashMap::default(),
        })
    }

    /// What every entry point assumes of a type. To assume less would need the device property.
    fn shared_flags(&mut self, module: &Module, type_id: Id) -> Result<u32> {
        if let Some(&flags) = self.flags.get(&type_id) {
            return Ok(flags);
        }
        let column = module.form(type_id)?.element().unwrap_or(type_id);
        let scalar = module.form(column)?.element().unwrap_or(column);
        let [_, bits] = module.definition(scalar)?.take()?;
        let preserves = module.modes().any(|it| {
            it.which == Some(ExecutionMode::SignedZeroInfNanPreserve) && it.operands == [bits]
        });
        let mut flags = if preserves { 0 } else { ASSUMPTIONS };
        for defaults in self.defaults.values().filter(|_| !preserves) {
            flags &= defaults.get(&scalar).ok_or_else(|| {
                Error::unsupported(
                    "no fast-math flags suit all the entry points that share a function",
                )
            })?;
        }
        self.flags.insert(type_id, flags);
        Ok(flags)
    }
}

fn strict(flags: u32) -> u32 {
    if flags & Flags::FAST.bits() != 0 { ASSUMPTIONS } else { flags & !LIBERTIES }
}

/// Takes the liberties out of all fast-math flags.
fn clear_flags(editor: &mut Editor) -> Result<Defaults> {
    const MODE: u32 = Decoration::FPFastMathMode as u32;
    const DEFAULT: u32 = ExecutionMode::FPFastMathDefault as u32;
    let module = editor.module;
    let mut defaults = Defaults::default();
    for instruction in module.preamble() {
        match (instruction.op(), instruction.operands()) {
            (Some(op @ Op::Decorate), &[id, MODE, flags]) if strict(flags) != flags => {
                editor.rewrite(instruction, |b| b.instruction(op, &[id, MODE, strict(flags)]))?;
            }
            (Some(op @ Op::ExecutionModeId), &[function, DEFAULT, target, constant]) => {
                let unknown = || Error::unsupported("its fast-math flags are no plain constant");
                let flags = module.literal(constant)?.ok_or_else(unknown)? as u32;
                defaults.entry(function).or_default().insert(target, flags);
                if strict(flags) != flags {
                    let ty = module.int(constant)?.ty;
                    editor.rewrite(instruction, |b| {
                        let strict = b.constant(ty, strict(flags).into());
                        b.instruction(op, &[function, DEFAULT, target, strict.id]);
                    })?;
                }
            }
            _ => {}
        }
    }
    Ok(defaults)
}
