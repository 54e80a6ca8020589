//! `frexp`: gives Frexp and Ldexp the 32-bit integer exponent that every driver handles.
//!
//! HLSL's exponents are floats. Old glslang stored Frexp's integer through the float pointer
//! unconverted, and glslang still passes a float to Ldexp; both are invalid, and RADV crashes on
//! the first. Exponents of 8, 16 and 64 bits are valid, but lavapipe gets them wrong or crashes.
//!
//! ```text
//! %s = Frexp %x %float_pointer   =>   { %s, e } = FrexpStruct x;  *float_pointer = float(e)
//! %r = Ldexp %x %short           =>   %r = Ldexp x int(short)
//! %r = Ldexp %x %float           =>   %r = x * exp2(float)
//! ```

pub(super) mod cases;

use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "frexp",
    cures: "crashes and wrong values from frexp and ldexp with float or non-32-bit exponents",
    symptom: Symptom::Compiler,
    on_by_default: true,
    watches: WATCH,
    run,
    cases: cases::all,
    ..Pass::EXACT
};

pub(super) const WATCH: Watch = Watch::glsl(&[Glsl::Frexp, Glsl::FrexpStruct, Glsl::Ldexp]);

/// Any exponent past this takes every finite float to zero or infinity.
pub(super) const EXPONENT_LIMIT: i32 = 4096;

/// Frexp and Ldexp with 32-bit signed exponents, and where to put them in.
pub(super) struct Lowering {
    pub(super) frexp: fn(&mut Builder, Value) -> [Value; 2],
    pub(super) ldexp: fn(&mut Builder, Value, Value) -> Value,
    pub(super) replaces_exponent: fn(Type) -> bool,
}

const DRIVERS_OWN: Lowering = Lowering {
    frexp: |b, x| b.emit_pair(Glsl::FrexpStruct, [x.ty, x.ty.of(Type::I32)], &[x.id]),
    ldexp: |b, x, exponent| b.emit(Glsl::Ldexp, x.ty, &[x.id, exponent.id]),
    replaces_exponent: |ty| ty.is_float() || ty.bits != 32,
};

fn run(editor: &mut Editor) -> Result<()> {
    DRIVERS_OWN.apply(editor)?;
    let module = editor.module;
    match module.operations().find(|it| it.operator == Glsl::FrexpStruct.into()) {
        Some(first) => convert_stored_exponents(editor, first.instruction.end()),
        None => Ok(()),
    }
}

impl Lowering {
    pub(super) fn apply(&self, editor: &mut Editor) -> Result<()> {
        for operation in editor.module.operations() {
            match operation.operator {
                Operator::Glsl(Glsl::Frexp) => self.pointer_form(editor, &operation),
                Operator::Glsl(Glsl::FrexpStruct) => self.struct_form(editor, &operation),
                Operator::Glsl(Glsl::Ldexp) => self.scale(editor, &operation),
                _ => continue,
            }?;
        }
        Ok(())
    }

    fn replaces(&self, x: Type, exponent: Type) -> bool {
        x.is_float() && exponent.bits > 1 && (self.replaces_exponent)(exponent)
    }

    fn pointer_form(&self, editor: &mut Editor, operation: &Operation) -> Result<()> {
        let module = editor.module;
        let [x, pointer] = operation.take()?;
        let found = module.simple_type(operation.type_id)?.zip(module.pointer(pointer)?);
        let Some((ty, pointer)) = found else { return Ok(()) };
        // clspv has pointed at a whole array, meaning its first element.
        let Some(path) = module.path_to_first(pointer.pointee, ty.lanes)? else { return Ok(()) };
        let stored = module.simple_type(path.last().copied().unwrap_or(pointer.pointee))?;
        let is_replaced =
            |it: &Type| self.replaces(ty, *it) || ty.is_float() && it.bits > 1 && !path.is_empty();
        let Some(stored) = stored.filter(is_replaced) else { return Ok(()) };
        editor.replace(operation, |b| {
            let [significand, exponent] = (self.frexp)(b, Value { id: x, ty });
            let exponent = convert_exponent(b, exponent, stored);
            let pointer = b.first_part(pointer, &path);
            b.store(pointer, exponent.id);
            significand
        })
    }

    fn struct_form(&self, editor: &mut Editor, operation: &Operation) -> Result<()> {
        let [x] = operation.take()?;
        let types = editor.module.pair_type(operation.type_id)?;
        let Some([ty, member]) = types.filter(|&[x, exponent]| self.replaces(x, exponent)) else {
            return Ok(());
        };
        editor.replace_pair(operation, |b| {
            let [significand, exponent] = (self.frexp)(b, Value { id: x, ty });
            [significand, convert_exponent(b, exponent, member)]
        })
    }

    fn scale(&self, editor: &mut Editor, operation: &Operation) -> Result<()> {
        let module = editor.module;
        let [x, exponent] = operation.take()?;
        let found = module.simple_type(operation.type_id)?.zip(module.simple_value(exponent)?);
        let Some((ty, exponent)) = found.filter(|(x, exponent)| self.replaces(*x, exponent.ty))
        else {
            return Ok(());
        };
        let x = Value { id: x, ty };
        editor.replace(operation, |b| {
            let mut exponent = b.splat(exponent, ty.lanes);
            if exponent.ty.is_float() {
                return self.scale_by_float(b, x, exponent);
            }
            if exponent.ty.bits == 64 {
                exponent = b.sclamp(exponent, -EXPONENT_LIMIT, EXPONENT_LIMIT);
            }
            let exponent = b.sconvert(exponent, Type::I32);
            (self.ldexp)(b, x, exponent)
        })
    }

    /// `x * exp2(exponent)`.
    fn scale_by_float(&self, b: &mut Builder, x: Value, exponent: Value) -> Value {
        if x.ty.bits < 64 {
            // In 32 bits, since a power that a half cannot hold may give a product that it can.
            let [wide, exponent] = [x, exponent].map(|it| b.fconvert(it, Type::F32));
            let power = b.exp2(exponent);
            let product = b.fmul(wide, power);
            return b.fconvert(product, x.ty);
        }
        // Exp2 takes no doubles, so it gets the exponent's fraction, and Ldexp the whole part.
        let exponent = b.fconvert(exponent, x.ty);
        let exponent = b.fmax(exponent, f64::from(-EXPONENT_LIMIT));
        let exponent = b.fmin(exponent, f64::from(EXPONENT_LIMIT));
        let whole = b.floor(exponent);
        let fraction = b.fsub(exponent, whole);
        let fraction = b.fconvert(fraction, Type::F32);
        let power = b.exp2(fraction);
        let power = b.fconvert(power, x.ty);
        let whole = b.emit(Op::ConvertFToS, x.ty.of(Type::I32), &[whole.id]);
        let scaled = (self.ldexp)(b, x, whole);
        b.fmul(scaled, power)
    }
}

fn convert_exponent(b: &mut Builder, exponent: Value, to: Type) -> Value {
    match to.is_float() {
        true => b.emit(Op::ConvertSToF, to, &[exponent.id]),
        false => b.sconvert(exponent, to),
    }
}

/// Mends each store, from `offset` on, of FrexpStruct's integer through a float pointer.
fn convert_stored_exponents(editor: &mut Editor, offset: usize) -> Result<()> {
    let module = editor.module;
    for store in module.instructions_from(offset).filter(|it| it.is(Op::Store)) {
        let ([pointer, object], memory_operands) = store.split()?;
        if let Some(extract) = module.origin(object)?
            && let (Operator::Core(Op::CompositeExtract), &[pair, 1, ..]) =
                (extract.operator, extract.arguments)
            && module.origin(pair)?.is_some_and(|it| it.operator == Glsl::FrexpStruct.into())
            && let Some(exponent) = module.simple_value(object)?.filter(|it| it.ty.is_int())
            && let Some(pointee) = module.pointee(pointer)?
            && let Some(stored) = module.simple_type(pointee)?.filter(|ty| ty.is_float())
        {
            editor.rewrite(store, |b| {
                let exponent = convert_exponent(b, exponent, stored);
                b.instruction(Op::Store, &[&[pointer, exponent.id], memory_operands].concat());
            })?;
        }
    }
    Ok(())
}
