use crate::case::{float_bits, float_value, local};
use crate::prelude::*;

const FAULT: &str = "rare forms of common operations";

pub(super) fn all() -> Vec<Case> {
    let (short, byte) = (Type::signed(16), Type::signed(8));
    let bytes = Case::new(FAULT, "i16 to two bytes".into(), [short], [byte; 2], to_bytes, |[x]| {
        Some([x, x >> 8])
    });
    let parts = |[x]: [u64; 1]| {
        let x = float_value(Type::F32, x) / 4.0;
        Some([x.fract(), x.trunc()].map(|it| float_bits(Type::F32, it)))
    };
    let inputs = [Input::within(Type::F32, 0..=1000)];
    vec![
        bytes,
        Case::new(FAULT, "Modf through a pointer".into(), inputs, [Type::F32; 2], modf, parts),
    ]
}

fn to_bytes(b: &mut Builder, [x]: [Value; 1]) -> [Value; 2] {
    [0, 1].map(|which| {
        b.gather(x.ty.lanes, |b, lane| {
            let short = b.lane(x, lane);
            let bytes = b.bitcast(short, Type::signed(8).with_lanes(2));
            b.lane(bytes, which)
        })
    })
}

fn modf(b: &mut Builder, [x]: [Value; 1]) -> [Value; 2] {
    let (quarters, whole) = (b.fmul(x, 0.25), local(b, x));
    [b.emit(Glsl::Modf, x.ty, &[quarters.id, whole.id]), b.load_value(whole, x.ty)]
}
