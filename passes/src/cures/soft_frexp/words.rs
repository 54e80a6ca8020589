//! Unsigned integers of one or two 32-bit words.

use crate::prelude::*;

#[derive(Clone, Copy)]
pub(super) struct Words {
    pub(super) top: Value,
    low: Option<Value>,
}

impl Words {
    pub(super) fn of_float(b: &mut Builder, x: Value) -> Self {
        match x.ty.bits {
            16 => Self { top: b.half_to_bits(x), low: None },
            32 => Self { top: b.as_unsigned(x), low: None },
            _ => {
                let [low, top] = b.split_words(x);
                Self { top, low: Some(low) }
            }
        }
    }

    pub(super) fn into_float(self, b: &mut Builder, ty: Type) -> Value {
        match self.low {
            Some(low) => b.join_words([low, self.top], ty),
            None if ty.bits == 16 => b.half_from_bits(self.top),
            None => b.bitcast(self.top, ty),
        }
    }

    pub(super) fn with_top(self, top: Value) -> Self {
        Self { top, ..self }
    }

    /// A constant of this shape. `low` counts only if there is a second word.
    pub(super) fn constant(self, b: &mut Builder, top: u32, low: u32) -> Self {
        let low = self.low.map(|it| b.constant(it.ty, low.into()));
        Self { top: b.constant(self.top.ty, top.into()), low }
    }

    /// The one-word number `word`, in this shape.
    fn widen(self, b: &mut Builder, word: Value) -> Self {
        match self.low {
            Some(_) => Self { top: b.constant(word.ty, 0), low: Some(word) },
            None => self.with_top(word),
        }
    }

    pub(super) fn select(b: &mut Builder, condition: Value, x: Self, y: Self) -> Self {
        let low = x.low.zip(y.low).map(|(x, y)| b.select(condition, x, y));
        Self { top: b.select(condition, x.top, y.top), low }
    }

    /// The position of the highest one, or -1.
    pub(super) fn highest_one(self, b: &mut Builder) -> Value {
        let top = b.find_umsb(self.top);
        let Some(low) = self.low else { return top };
        let (top, low) = (b.or(top, 32), b.find_umsb(low));
        b.smax(top, low)
    }

    fn add(self, b: &mut Builder, other: Self) -> Self {
        let top = b.iadd(self.top, other.top);
        let Some((x, y)) = self.low.zip(other.low) else { return self.with_top(top) };
        let low = b.iadd(x, y);
        let wrapped = b.ult(low, x);
        let carry = b.bool_to_int(wrapped, top.ty);
        Self { top: b.iadd(top, carry), low: Some(low) }
    }

    pub(super) fn shl(self, b: &mut Builder, count: Value) -> Self {
        let Some(low) = self.low else { return self.with_top(b.shl(self.top, count)) };
        let [low, top] = funnel(b, [low, self.top], count, Builder::shl, Builder::shr);
        Self { top, low: Some(low) }
    }

    fn shr(self, b: &mut Builder, count: Value) -> Self {
        let Some(low) = self.low else { return self.with_top(b.shr(self.top, count)) };
        let [top, low] = funnel(b, [self.top, low], count, Builder::shr, Builder::shl);
        Self { top, low: Some(low) }
    }

    /// `(2x + 2^count - 1 + odd) >> (count + 1)`. Doubling gives a count of 0 a half to add, too.
    pub(super) fn shr_to_nearest_even(self, b: &mut Builder, count: Value) -> Self {
        let truncated = self.shr(b, count);
        let odd = b.and(truncated.low.unwrap_or(truncated.top), 1);
        let one = b.constant(odd.ty, 1);
        let half = self.widen(b, one).shl(b, count);
        let terms = [self, half, self.constant(b, u32::MAX, u32::MAX), self.widen(b, odd)];
        let sum = terms.into_iter().fold(self, |sum, term| sum.add(b, term));
        let count = b.iadd(count, 1);
        sum.shr(b, count)
    }
}

/// Shifts two words by up to 63 places, from `source` towards `target`.
fn funnel<'e, 'm>(
    b: &mut Builder<'e, 'm>,
    [source, target]: [Value; 2],
    count: Value,
    forward: fn(&mut Builder<'e, 'm>, Value, Value) -> Value,
    backward: fn(&mut Builder<'e, 'm>, Value, Value) -> Value,
) -> [Value; 2] {
    let places = b.and(count, 31);
    let [moved_source, moved_target] = [source, target].map(|word| forward(b, word, places));
    // In two steps, since a shift by 32 is undefined.
    let (one, rest) = (b.constant(count.ty, 1), b.xor(places, 31));
    let crossing = backward(b, source, one);
    let crossing = backward(b, crossing, rest);
    let joined = b.or(moved_target, crossing);

    let within_a_word = b.ult(count, 32);
    [b.select(within_a_word, moved_source, 0), b.select(within_a_word, joined, moved_source)]
}
