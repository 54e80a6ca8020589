//! Random formulas. An operation goes untested where its operands seem tame, and must then be so.

use fastrand::Rng;
use vkmend_formats::ShaderId;
use vkmend_gpu::Device;
use vkmend_testbed::{Driver, Tools, guest, need};

use crate::{check, results};

const INVOCATIONS: usize = 64;
const NUMBERS: [f32; 12] = [0.0, 0.5, 1.0, 2.0, 9.0, 90.0, 1e-30, 1e-19, 1e10, 1e19, 1e30, 3e38];
/// `#` is a formula, `K` a number, and `P` a positive one.
#[rustfmt::skip]
const FORMS: [&str; 32] = [
    "(# + #)", "(# - #)", "(# * #)", "(# / #)", "(# + K)", "(# * K)", "(# / P)", "(K / #)", "-(#)", "abs(#)",
    "min(#, K)", "max(#, K)", "max(#, #)", "clamp(#, 0.0, P)", "floor(#)", "fract(#)", "sin(#)", "sqrt(#)",
    "inversesqrt(#)", "exp(#)", "exp2(#)", "pow(#, P)", "square(#)", "fma(#, #, #)", "mix(#, #, #)",
    "length(vec2(#, #))", "normalize(vec2(#, #)).x", "dot(vec2(#, #), vec2(#, K))", "smoothstep(0.0, P + 1e-9, #)",
    "cross(vec3(#, #, 0), vec3(#, K, 0)).z", "(x < y ? # : #)", "float(floatBitsToUint(x))",
];

guest! {
    /// Leaves a line for each in the file `results`: how many of its results are not finite.
    fn troubles((shaders, inputs): (Vec<Vec<u32>>, Vec<u32>)) {
        let device = Device::first().unwrap();
        let count = |code: &Vec<u32>| {
            let words = device.run(code, &inputs, 1).unwrap();
            format!("{}\n", words.iter().filter(|&&it| !f32::from_bits(it).is_finite()).count())
        };
        std::fs::write("results", String::from_iter(shaders.iter().map(count))).unwrap();
    }
}

fn number(rng: &mut Rng) -> f32 {
    NUMBERS[rng.usize(..NUMBERS.len())] * if rng.bool() { 1.0 } else { -1.0 }
}

fn formula(rng: &mut Rng, depth: u32) -> String {
    let form = match depth {
        0 => ["x", "y", "clamp(x, -P, P)", "clamp(y, 0.0, P)", "clamp(y, P, 3e38)"][rng.usize(..5)],
        _ => FORMS[rng.usize(..FORMS.len())],
    };
    let positive = number(rng).abs().max(1e-30);
    String::from_iter(form.chars().map(|it| match it {
        '#' => formula(rng, depth - 1),
        'K' => format!("({:e} + 0.0)", number(rng)),
        'P' => format!("{positive:e}"),
        _ => it.into(),
    }))
}

#[test]
fn every_result_that_is_not_finite_is_counted() {
    let (tools, run) = (need!(Tools::find()), need!(Driver::named("lavapipe-26.2")).bare());
    let seed = std::env::var("SEED").map_or(0, |it| it.parse().unwrap());
    let rng = &mut Rng::with_seed(seed);
    let formulas = Vec::from_iter((0..60).map(|index| formula(rng, 1 + index % 3)));
    let shaders = Vec::from_iter(formulas.iter().map(|formula| {
        let source = format!(
            "#version 450
            layout(local_size_x = {INVOCATIONS}) in;
            layout(binding = 0) buffer B {{ vec2 given[]; }};
            float square(float x) {{ return x * x; }}
            void main() {{
                float x = given[gl_LocalInvocationIndex].x, y = given[gl_LocalInvocationIndex].y;
                given[gl_LocalInvocationIndex].x = {formula};
            }}"
        );
        tools.glsl("comp", &source)
    }));
    let inputs = Vec::from_iter((0..2 * INVOCATIONS).map(|_| number(rng).to_bits()));
    let ids = Vec::from_iter(shaders.iter().map(|it| ShaderId::of(it).to_string()));
    let (_, [findings, _]) = check(&run, "", &run.guest_line(troubles, (shaders, inputs)));
    let counts = Vec::from_iter(results(&run).lines().map(|it| it.parse::<u64>().unwrap()));
    assert!(counts.iter().filter(|&&it| it > 0).count() > 5, "{counts:?}");
    for ((formula, id), troubles) in formulas.iter().zip(ids).zip(counts) {
        let own = findings.iter().filter(|it| it["shader"] == id);
        let counted: u64 = own.map(|it| it["count"].as_u64().unwrap()).sum();
        assert!(counted >= troubles, "{formula}: {counted} of {troubles}");
    }
}
