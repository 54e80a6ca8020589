//! One statement among many that have nothing to do with it.

/// Statements on `u`, `v`, `f` and `g`, all of whose results matter. They call `twice`.
pub(crate) fn filler(rng: &mut fastrand::Rng, count: usize) -> String {
    String::from_iter((0..count).map(|_| match (rng.u8(..6), rng.u32(2..99)) {
        (0, n) => format!("u = u * {} + v;\n", 2 * n + 1),
        (1, n) => format!("v += u >> {};\n", n % 13),
        (2, n) => format!("if (u % 7 < 3) v += {n}; else u += twice(v);\n"),
        (3, n) => format!("g = g * 0.5 + float(u & {n}) * 0.015625;\n"),
        (4, _) => "f = f * 0.96875 + min(g, 1.5);\n".into(),
        (_, n) => format!("for (uint j = 0; j != {}; j++) v += j * u;\n", n % 4),
    }))
}

/// A compute shader with so many statements around `statement`, of about 14 instructions each.
pub(crate) fn buried(
    rng: &mut fastrand::Rng,
    name: &str,
    statement: &str,
    around: usize,
) -> String {
    format!(
        "#version 450\n#extension GL_EXT_shader_explicit_arithmetic_types : require
        layout(local_size_x = 16) in;\nlayout(binding = 0) buffer {name} {{ uint word[]; }};
        uint twice(uint x) {{ return x + x + 1; }}
        void main() {{ uint at = 4 * gl_LocalInvocationIndex, u = word[at], v = word[at + 1];
        float f = float(u & 15), g = float(v & 15);\n{}{statement}\n{}
        word[at] = u, word[at + 1] = v, word[at + 2] = floatBitsToUint(f), word[at + 3] = floatBitsToUint(g); }}",
        filler(rng, around * 5 / 8),
        filler(rng, around * 3 / 8)
    )
}

/// Stands for a 16-bit extended multiply, which GLSL cannot spell.
pub(crate) const MARK: &str = "u += uint(uint16_t(u) * uint16_t(v));";

/// The disassembly with [`MARK`]'s product made the high half of an extended one.
pub(crate) fn with_extended_multiply(text: &str) -> String {
    let line = text.lines().find(|it| it.contains("OpIMul %ushort")).expect("the mark is there");
    let [result, _, _, _, x, y] = Vec::from_iter(line.split_whitespace())[..] else {
        panic!("{line}")
    };
    let extended = format!(
        "%both = OpUMulExtended %pair {x} {y}\n{result} = OpCompositeExtract %ushort %both 1"
    );
    text.replace(line, &extended)
        .replace("= OpTypeInt 16 0", "= OpTypeInt 16 0\n%pair = OpTypeStruct %ushort %ushort")
}
