//! A bit cast that changes the number of lanes, as shifts.

use crate::prelude::*;

pub(super) fn keep_lanes(editor: &mut Editor, operation: &Operation) -> Result<()> {
    let (module, [x]) = (editor.module, operation.take()?);
    let Some((x, to)) = module.simple_value(x)?.zip(module.simple_type(operation.type_id)?) else {
        return Ok(());
    };
    let width = |ty: Type| ty.bits * u32::from(ty.lanes);
    if x.ty.lanes == to.lanes || width(x.ty) != width(to) || x.ty.bits.min(to.bits) < 8 {
        return Ok(());
    }
    let has_integers =
        |ty: Type| ty.is_int() || ty.as_unsigned().needs().is_none_or(|it| module.declares_any(it));
    let (double, words) = (Type::float(64), Type::U32.with_lanes(2));
    if has_integers(x.ty) && has_integers(to) {
        editor.replace(operation, |b| {
            let x = b.as_unsigned(x);
            if x.ty.bits > to.bits {
                split(b, x, to.as_unsigned())
            } else {
                join(b, x, to.as_unsigned())
            }
        })
    } else if x.ty == double && to.as_unsigned() == words {
        editor.replace(operation, |b| b.emit(Glsl::UnpackDouble2x32, words, &[x.id]))
    } else if to == double && x.ty.as_unsigned() == words {
        editor.replace(operation, |b| {
            let x = b.as_unsigned(x);
            b.emit(Glsl::PackDouble2x32, double, &[x.id])
        })
    } else {
        // Shifts would need an integer type that the device may lack.
        Ok(())
    }
}

fn split(b: &mut Builder, x: Value, to: Type) -> Value {
    let each = to.lanes / x.ty.lanes;
    b.gather(to.lanes, |b, lane| {
        let wide = b.lane(x, lane / each);
        let shift = u32::from(lane % each) * to.bits;
        let shifted = if shift == 0 { wide } else { b.shr(wide, shift) };
        b.uconvert(shifted, to.scalar())
    })
}

fn join(b: &mut Builder, x: Value, to: Type) -> Value {
    let each = x.ty.lanes / to.lanes;
    b.gather(to.lanes, |b, lane| {
        let widened = |b: &mut Builder, piece: u8| {
            let narrow = b.lane(x, lane * each + piece);
            b.uconvert(narrow, to.scalar())
        };
        (1..each).fold(widened(b, 0), |low, piece| {
            let wide = widened(b, piece);
            let high = b.shl(wide, u32::from(piece) * x.ty.bits);
            b.or(low, high)
        })
    })
}
