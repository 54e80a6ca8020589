use crate::case::{float_bits, float_value};
use crate::prelude::*;

const FLOAT_POINTER: &str = "frexp through a float pointer";
const FREXP_WIDTH: &str = "frexp with an 8-, 16- or 64-bit exponent";
const LDEXP_WIDTH: &str = "ldexp with an 8-, 16- or 64-bit exponent";
const FLOAT_EXPONENT: &str = "ldexp with a float exponent";

pub(super) fn all() -> Vec<Case> {
    let mut cases = Vec::new();
    for ty in [16, 32, 64].map(Type::float) {
        for form in [Form::Pointer, Form::StoredMember] {
            cases.push(frexp(FLOAT_POINTER, form, ty, ty, Values::Normal));
        }
        cases.push(frexp(FREXP_WIDTH, Form::Struct, ty, Type::signed(16), Values::Normal));
        cases.push(ldexp(FLOAT_EXPONENT, ty, ty, Values::Normal));
        for exponent in [8, 16, 64].map(Type::signed) {
            cases.push(ldexp(LDEXP_WIDTH, ty, exponent, Values::Normal));
        }
    }
    cases.push(frexp(FREXP_WIDTH, Form::Struct, Type::F32, Type::signed(64), Values::Normal));
    cases.push(frexp(FREXP_WIDTH, Form::Pointer, Type::float(16), Type::signed(8), Values::Normal));
    cases
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Form {
    Struct,
    Pointer,
    /// What old glslang wrote: the struct's 32-bit integer, stored without a conversion.
    StoredMember,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Values {
    /// Those on which Vulkan requires an exact result.
    Normal,
    All,
}

/// The least exponent of a normal number, as in `1.0 * 2^e`. The greatest is `1 - e`.
fn least_exponent(ty: Type) -> i64 {
    match ty.bits {
        16 => -14,
        32 => -126,
        _ => -1022,
    }
}

fn is_normal(ty: Type, x: f64) -> bool {
    let exponents = least_exponent(ty)..=1 - least_exponent(ty);
    x.is_normal() && exponents.contains(&(i64::from(libm::frexp(x).1) - 1))
}

pub(crate) fn frexp(
    fault: &'static str,
    form: Form,
    ty: Type,
    exponent: Type,
    values: Values,
) -> Case {
    Case::new(
        fault,
        format!("Frexp {ty} to {exponent}, {form:?}, {values:?}"),
        [ty],
        [ty, exponent],
        move |b, [x]| {
            let exponent = x.ty.of(exponent);
            if let Form::Struct = form {
                return b.emit_pair(Glsl::FrexpStruct, [x.ty, exponent], &[x.id]);
            }
            let pointee = b.editor.type_id(exponent);
            let pointer = b.editor.global_variable(StorageClass::Private, pointee).id;
            let significand = if let Form::Pointer = form {
                b.emit(Glsl::Frexp, x.ty, &[x.id, pointer])
            } else {
                let pair = b.emit_pair(Glsl::FrexpStruct, [x.ty, x.ty.of(Type::I32)], &[x.id]);
                b.instruction(Op::Store, &[pointer, pair[1].id]);
                pair[0]
            };
            [significand, b.emit(Op::Load, exponent, &[pointer])]
        },
        move |[x]| {
            let x = float_value(ty, x);
            let (significand, power) = if x.is_finite() { libm::frexp(x) } else { (x, 0) };
            let power = match exponent.is_float() {
                true => float_bits(exponent, power.into()),
                false => power as u64,
            };
            let tried = values == Values::All || x.to_bits() == 0 || is_normal(ty, x);
            tried.then(|| [float_bits(ty, significand), power])
        },
    )
}

pub(crate) fn ldexp(fault: &'static str, ty: Type, exponent: Type, values: Values) -> Case {
    let reach = match values {
        Values::Normal => (-least_exponent(ty)).min((exponent.mask() >> 1) as i64),
        Values::All => i64::from(ty.bits) - 2 * least_exponent(ty),
    };
    let name = format!("Ldexp {ty} by {exponent}, {values:?}");
    let inputs = [ty.into(), Input::within(exponent, -reach..=reach)];
    Case::of(fault, name, Glsl::Ldexp, inputs, ty, move |[x, power]| {
        let power = match exponent.is_float() {
            true => float_value(exponent, power) as i32,
            false => exponent.number(power).clamp(-5000, 5000) as i32,
        };
        let x = float_value(ty, x);
        let result = libm::ldexp(x, power);
        // A denormal may be flushed even where it would round up to a normal number.
        let exact = libm::ldexp(result, -power) == x;
        let tried = values == Values::All || exact && is_normal(ty, x) && is_normal(ty, result);
        tried.then(|| float_bits(ty, result))
    })
}
