use crate::prelude::*;

const COUNT: &str = "bit count at 8, 16 and 64 bits";
const REVERSE: &str = "bit reversal at 8, 16 and 64 bits";
const FIND: &str = "bit search at 8, 16 and 64 bits";
const FIELDS: &str = "bit fields at 8, 16 and 64 bits";

pub(super) fn all() -> Vec<Case> {
    let at = |bits| {
        let (ty, signed) = (Type::unsigned(bits), Type::signed(bits));
        [
            unary(COUNT, Op::BitCount.into(), ty, Type::I32, |bits| {
                Some(bits.iter().filter(|&&bit| bit).count() as u64)
            }),
            unary(REVERSE, Op::BitReverse.into(), ty, ty, |bits| Some(pack(bits.iter().rev()))),
            unary(FIND, Glsl::FindILsb.into(), ty, signed, |bits| {
                bits.iter().position(|&bit| bit).map(|it| it as u64)
            }),
            unary(FIND, Glsl::FindUMsb.into(), ty, signed, |bits| {
                bits.iter().rposition(|&bit| bit).map(|it| it as u64)
            }),
            unary(FIND, Glsl::FindSMsb.into(), signed, signed, |bits| {
                bits.iter().rposition(|bit| Some(bit) != bits.last()).map(|it| it as u64)
            }),
            extract(Op::BitFieldUExtract, ty),
            extract(Op::BitFieldSExtract, signed),
            insert(ty),
        ]
    };
    [8, 16, 64].into_iter().flat_map(at).collect()
}

/// The lowest bit comes first.
fn pack<'a>(bits: impl DoubleEndedIterator<Item = &'a bool>) -> u64 {
    bits.rfold(0, |number, &bit| number << 1 | u64::from(bit))
}

/// `reference` sees the bits, lowest first. `None` is -1, for a search that finds nothing.
fn unary(
    fault: &'static str,
    operator: Operator,
    ty: Type,
    result: Type,
    reference: fn(&[bool]) -> Option<u64>,
) -> Case {
    Case::of(fault, format!("{operator} {ty}"), operator, [ty], result, move |[x]| {
        let bits: [bool; 64] = std::array::from_fn(|i| x >> i & 1 != 0);
        Some(reference(&bits[..ty.bits as usize]).unwrap_or(u64::MAX))
    })
}

/// An offset or a count.
fn position(ty: Type) -> Input {
    Input::within(Type::U32, 0..=ty.bits.into()).shared()
}

/// The field's mask, if the field lies inside the type.
fn mask(ty: Type, offset: u64, count: u64) -> Option<u64> {
    (offset + count <= ty.bits.into()).then(|| (((1u128 << count) - 1) << offset) as u64)
}

fn extract(op: Op, ty: Type) -> Case {
    let inputs = [ty.into(), position(ty), position(ty)];
    Case::of(FIELDS, format!("{op:?} {ty}"), op, inputs, ty, move |[base, offset, count]| {
        let field = i128::from(base & mask(ty, offset, count)?) >> offset;
        let negative = op == Op::BitFieldSExtract && 2 * field >= 1 << count;
        Some((field - (i128::from(negative) << count)) as u64)
    })
}

fn insert(ty: Type) -> Case {
    let (op, inputs) = (Op::BitFieldInsert, [ty.into(), ty.into(), position(ty), position(ty)]);
    Case::of(FIELDS, format!("{op:?} {ty}"), op, inputs, ty, move |[base, bits, offset, count]| {
        let mask = mask(ty, offset, count)?;
        Some(base & !mask | bits.unbounded_shl(offset as u32) & mask)
    })
}
