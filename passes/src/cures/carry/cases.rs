use crate::prelude::*;

const CARRIES: &str = "add with carry, subtract with borrow";
const MULTIPLIES: &str = "extended multiply";

pub(super) fn all() -> Vec<Case> {
    let at = |bits| {
        let (unsigned, signed) = (Type::unsigned(bits), Type::signed(bits));
        [
            case(CARRIES, Op::IAddCarry, unsigned, |x, y| x + y),
            // The borrow is 1, where the high half of the difference is -1.
            case(CARRIES, Op::ISubBorrow, unsigned, move |x, y| (x - y) & ((2 << bits) - 1)),
            case(MULTIPLIES, Op::UMulExtended, unsigned, i128::wrapping_mul),
            case(MULTIPLIES, Op::SMulExtended, signed, i128::wrapping_mul),
        ]
    };
    [8, 16, 64].into_iter().flat_map(at).collect()
}

fn case(
    fault: &'static str,
    op: Op,
    ty: Type,
    double_width: impl Fn(i128, i128) -> i128 + Send + Sync + 'static,
) -> Case {
    Case::new(
        fault,
        format!("{op:?} {ty}"),
        [ty; 2],
        [ty; 2],
        move |b, [x, y]| b.emit_pair(op, [x.ty; 2], &[x.id, y.id]),
        move |[x, y]| {
            let result = double_width(ty.number(x), ty.number(y));
            Some([result as u64, (result >> ty.bits) as u64])
        },
    )
}
