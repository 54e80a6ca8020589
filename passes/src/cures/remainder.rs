//! `remainder`: computes OpSRem and OpSMod from other divisions, at every width.
//!
//! Vulkan left negative operands undefined until maintenance8, but programs rely on them. Older
//! lavapipe gives OpSMod the sign of the dividend, and NVIDIA's driver is reported to read both
//! operands as unsigned (-1 % 768 = 255).
//!
//! ```text
//! %r = OpSRem %int %x %y     =>   r = |x| umod |y|;  %r = x < 0 ? -r : r
//! %r = OpSMod %int %x %_256  =>   %r = x & 255
//! ```

pub(super) mod cases;

use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "remainder",
    cures: "wrong signed remainders when an operand is negative",
    symptom: Symptom::Numbers,
    watches: Watch::ops(&[Op::SRem, Op::SMod]),
    run,
    cases: cases::all,
    ..Pass::EXACT
};

/// A divisor, and its bits if it is a constant.
#[derive(Clone, Copy)]
pub(super) struct Divisor {
    pub(super) value: Value,
    pub(super) constant: Option<Lanes>,
}

/// The two divisions that are right for every operand, from which the remainders are made.
pub(super) struct Divider {
    pub(super) umod: fn(&mut Builder, Value, Divisor) -> Value,
    pub(super) sdiv: fn(&mut Builder, Value, Divisor) -> Value,
}

const DRIVERS_OWN: Divider =
    Divider { umod: |b, x, y| b.umod(x, y.value), sdiv: |b, x, y| b.sdiv(x, y.value) };

fn run(editor: &mut Editor) -> Result<()> {
    editor.lower(|b, operation, _| {
        let [x, y] = operation.take()?;
        let (x, y) = (b.editor.module.int(x)?, Divisor::of(b.editor, y)?);
        Ok(Some(match operation.operator {
            Operator::Core(Op::SRem) => DRIVERS_OWN.srem(b, x, y),
            _ => DRIVERS_OWN.smod(b, x, y),
        }))
    })
}

impl Divisor {
    pub(super) fn of(editor: &Editor, id: Id) -> Result<Self> {
        let value = editor.module.int(id)?;
        Ok(Self { value, constant: editor.module.constant(value)? })
    }

    /// Unsigned. A constant stays one, for a later pass to see.
    pub(super) fn magnitude(self, b: &mut Builder) -> Self {
        let ty = self.value.ty;
        let constant = self.constant.map(|it| it.map(|bits| ty.sign_extend(bits).unsigned_abs()));
        let value = match constant {
            Some(lanes) => b.constant_lanes(ty.as_unsigned(), lanes),
            None => magnitude(b, self.value),
        };
        Self { value, constant }
    }

    /// The bits, if this is a constant whose every lane, read as signed, passes `test`.
    fn constant_with(self, test: fn(i64) -> bool) -> Option<Lanes> {
        let passes = |&bits: &u64| test(self.value.ty.sign_extend(bits));
        self.constant.filter(|lanes| lanes.iter().all(passes))
    }
}

/// `|x|`, unsigned.
pub(super) fn magnitude(b: &mut Builder, x: Value) -> Value {
    let absolute = b.sabs(x);
    b.as_unsigned(absolute)
}

pub(super) fn subtract_product(b: &mut Builder, x: Value, quotient: Value, y: Value) -> Value {
    let product = b.imul(quotient, y);
    b.isub(x, product)
}

impl Divider {
    /// The remainder with the sign of `x`.
    pub(super) fn srem(&self, b: &mut Builder, x: Value, y: Divisor) -> Value {
        // These are divided with their signs on, which costs less than taking them off.
        if x.ty.bits < 32 || x.ty.bits == 32 && y.constant.is_some() {
            let quotient = (self.sdiv)(b, x, y);
            return subtract_product(b, x, quotient, y.value);
        }
        let (dividend, divisor) = (magnitude(b, x), y.magnitude(b));
        let remainder = (self.umod)(b, dividend, divisor);
        let negative = b.slt(x, 0);
        let negated = b.ineg(remainder);
        b.select(negative, negated, remainder)
    }

    /// The remainder with the sign of `y`.
    pub(super) fn smod(&self, b: &mut Builder, x: Value, y: Divisor) -> Value {
        if let Some(lanes) = y.constant_with(|y| y > 0 && y.count_ones() == 1) {
            let mask = b.constant_lanes(x.ty, lanes.map(|y| y - 1));
            return b.and(x, mask);
        }
        if let Some(lanes) = y.constant_with(|y| y < 0 && y.unsigned_abs().is_power_of_two()) {
            let (negated, mask) = (b.ineg(x), b.constant_lanes(x.ty, lanes.map(|y| !y)));
            let remainder = b.and(negated, mask);
            return b.ineg(remainder);
        }
        if y.constant_with(|y| y > 0).is_some() {
            return self.smod_by_positive(b, x, y);
        }
        let remainder = self.srem(b, x, y);
        let signs = b.xor(x, y.value);
        let (unlike, inexact) = (b.slt(signs, 0), b.ine(remainder, 0));
        let wrong_side = b.both(unlike, inexact);
        let moved = b.iadd(remainder, y.value);
        b.select(wrong_side, moved, remainder)
    }

    /// For a negative `x`, `x mod y = y - 1 - (!x mod y) = y + !(!x mod y)`.
    fn smod_by_positive(&self, b: &mut Builder, x: Value, y: Divisor) -> Value {
        let (x, y) = (b.as_unsigned(x), y.magnitude(b));
        let negative = b.sign_mask(x);
        let dividend = b.xor(x, negative);
        let remainder = (self.umod)(b, dividend, y);
        let remainder = b.xor(remainder, negative);
        let offset = b.and(y.value, negative);
        b.iadd(remainder, offset)
    }
}
