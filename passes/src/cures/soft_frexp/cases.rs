use crate::cures::frexp::cases::{Form, Values, frexp, ldexp};
use crate::prelude::*;

const NORMAL: &str = "frexp and ldexp of normal numbers";
const DENORMAL: &str = "frexp and ldexp of denormals";

pub(super) fn all() -> Vec<Case> {
    let mut cases = Vec::new();
    for ty in [16, 32, 64].map(Type::float) {
        cases.push(frexp(NORMAL, Form::Pointer, ty, Type::I32, Values::Normal));
        cases.push(ldexp(NORMAL, ty, Type::I32, Values::Normal));
        cases.push(frexp(DENORMAL, Form::Struct, ty, Type::I32, Values::All).uncounted());
        let mut scaling = ldexp(DENORMAL, ty, Type::I32, Values::All).uncounted();
        for power in [i32::MIN, i32::MAX] {
            scaling = scaling.with_known_failure(&[0x1234 << (ty.bits - 16), power as u32 as u64]);
        }
        cases.push(scaling);
    }
    cases
}
