//! Cooperative matrices of small floats, on the one driver here that runs matrices.

use ash::{khr, vk};
use vkmend_gpu::{Extension, Instance};
use vkmend_testbed::{Driver, Loader, Tools, guest, need};

use crate::reference::Number::*;
use crate::reference::{Mode, Number};
use crate::{PRELUDE, emulating, lowered, run_each};

/// Lavapipe's matrices are 8 by 8, and its subgroups 8 wide.
pub(crate) const ELEMENTS: usize = 64;

pub(crate) fn matrix(number: Number, usage: &str) -> String {
    format!("coopmat<{}, gl_ScopeSubgroup, 8, 8, gl_MatrixUse{usage}>", number.glsl()[0])
}

/// A shader whose buffer is the arrays `m0`, `m1` and so on, each as long as `count` matrices.
pub(crate) fn shader(tools: &Tools, arrays: &[Number], count: usize, body: &str) -> Vec<u32> {
    shader_with(tools, "", arrays, count, body)
}

/// Two subgroups take turns at the matrices, so that they would clash in shared room.
pub(crate) fn shader_with(
    tools: &Tools,
    functions: &str,
    arrays: &[Number],
    count: usize,
    body: &str,
) -> Vec<u32> {
    let array = |(i, it): (usize, &Number)| format!("{} m{i}[{}];", it.glsl()[0], count * ELEMENTS);
    let arrays: String = arrays.iter().enumerate().map(array).collect();
    let source = format!(
        "{PRELUDE}
        #extension GL_KHR_cooperative_matrix : require
        #extension GL_KHR_memory_scope_semantics : require
        #extension GL_NV_cooperative_matrix2 : require
        #extension GL_KHR_shader_subgroup_basic : require
        layout(local_size_x = 16) in;
        layout(binding = 0) buffer B {{ {arrays} }};
        #define LOAD(matrix, array) coopMatLoad(matrix, array, at, 8, gl_CooperativeMatrixLayoutRowMajor)
        #define STORE(matrix, array) coopMatStore(matrix, array, at, 8, gl_CooperativeMatrixLayoutRowMajor)
        {functions}
        void main() {{
            for (uint at = gl_SubgroupID * {ELEMENTS}; at < {count} * {ELEMENTS}; at += 2 * {ELEMENTS}) {{ {body} }}
        }}"
    );
    let code = tools.glslang(&["-S", "comp", "--target-env", "vulkan1.3"], &source);
    lowered(tools, &code);
    code
}

pub(crate) fn pack(arrays: &[(Number, &[u64])]) -> Vec<u32> {
    let bytes = arrays.iter().flat_map(|&(number, values)| {
        values
            .iter()
            .flat_map(move |it| it.to_le_bytes().into_iter().take(number.bits() as usize / 8))
    });
    bytemuck::pod_collect_to_vec(&Vec::from_iter(bytes))
}

/// The last `count` values of the buffer.
pub(crate) fn tail(words: &[u32], number: Number, count: usize) -> Vec<u64> {
    let values =
        bytemuck::cast_slice::<_, u8>(words).rchunks(number.bits() as usize / 8).take(count);
    values
        .rev()
        .map(|bytes| bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte)))
        .collect()
}

#[test]
fn matrices_convert_element_by_element() {
    let (tools, driver) = (need!(Tools::pinned()), need!(Driver::named("lavapipe-26.2")));
    let mut all = Vec::new();
    let factors = [(E4M3, E5M2), (E4M3, F16), (E5M2, F16), (E4M3, Signed(8)), (E5M2, Unsigned(8))];
    let with_bfloat16 = [F16, E4M3, Signed(8), Unsigned(8)].map(|other| (Bf16, other));
    for ((one, other), usage) in
        factors.into_iter().chain(with_bfloat16).zip(["A", "B"].into_iter().cycle())
    {
        all.extend([(one, other, Mode::Nearest, usage), (other, one, Mode::Nearest, usage)]);
    }
    for (one, other) in [(E4M3, E5M2), (E4M3, F16), (E5M2, F32), (E4M3, Signed(32)), (Bf16, F32)] {
        all.extend(
            [(one, other), (other, one)].map(|(from, to)| (from, to, Mode::Nearest, "Accumulator")),
        );
    }
    all.extend([(F16, E4M3, Mode::Saturated, "A"), (F32, E4M3, Mode::Saturated, "Accumulator")]);

    let inputs = |from: Number| match from {
        F32 => Vec::from_iter((0..1 << 13).map(|it| it * 0x8_0021)),
        Signed(32) => Vec::from_iter((-512..512).map(|it: i32| u64::from(it as u32))),
        F16 => Vec::from_iter((0..1 << 16).step_by(8)),
        _ => Vec::from_iter(0..1 << from.bits()),
    };
    let jobs = all.iter().map(|&(from, to, mode, usage)| {
        let (source, target, inputs) = (matrix(from, usage), matrix(to, usage), inputs(from));
        let convert = match mode {
            Mode::Saturated => "saturatedConvertEXT(y, x)".into(),
            _ => format!("y = {target}(x)"),
        };
        let body = format!("{source} x; {target} y; LOAD(x, m0); {convert}; STORE(y, m1);");
        let code = shader(&tools, &[from, to], inputs.len() / ELEMENTS, &body);
        (code, pack(&[(from, &inputs), (to, &vec![0; inputs.len()])]))
    });
    let results = emulating(&driver).guest(run_each, jobs.collect()).unwrap();
    for ((from, to, mode, usage), after) in all.into_iter().zip(results) {
        let inputs = inputs(from);
        for (got, input) in tail(&after, to, inputs.len()).into_iter().zip(inputs) {
            let Some(expected) = from.convert(input, to, mode) else { continue };
            assert!(
                to.agree(got, expected),
                "{usage}: {from:?} {input:#x} to {to:?} gives {got:#x}"
            );
        }
    }
}

#[test]
fn elements_can_be_read_and_written() {
    let (tools, driver) = (need!(Tools::pinned()), need!(Driver::named("lavapipe-26.2")));
    for (number, usage) in [(E4M3, "A"), (E4M3, "Accumulator"), (Bf16, "B")] {
        let (ty, [scalar, _]) = (matrix(number, usage), number.glsl());
        let body = format!(
            "struct {{ int before; {ty} x[2]; }} s;
            LOAD(s.x[1], m0);
            {ty} y = {ty}({scalar}(2.0)), z = {ty}({scalar}(float(at / 1024 + 3)));
            for (int i = 0; i < y.length(); i++) y[i] = {scalar}(float(s.x[1][i]) * float(y[i]) * float(z[i]));
            STORE(y, m1);"
        );
        let inputs =
            Vec::from_iter((0..256).map(|it| if number == Bf16 { 0x3f00 + it } else { it }));
        let code = shader(&tools, &[number; 2], 4, &body);
        let job = (code, pack(&[(number, &inputs), (number, &[0; 256])]));
        let after = emulating(&driver).guest(run_each, vec![job]).unwrap();
        for (got, input) in tail(&after[0], number, 256).into_iter().zip(inputs) {
            let expected = number.encode(6.0 * number.value(input), Mode::Nearest).unwrap();
            assert!(number.agree(got, expected), "{usage}: six times {input:#x} gives {got:#x}");
        }
    }
}

guest! {
    fn run_with_nv_matrices((code, words): (Vec<u32>, Vec<u32>)) -> Vec<u32> {
        let features = vk::StructureType::from_raw(1_000_593_000);
        let extension = Extension::new(c"VK_NV_cooperative_matrix2").features(features);
        let device = Instance::new().unwrap().first_adapter().unwrap().open_with(&[extension]).unwrap();
        device.run(&code, &words, 1).unwrap()
    }
}

#[test]
fn an_accumulator_becomes_a_factor_plainly_or_transposed() {
    let (tools, driver) = (need!(Tools::pinned()), need!(Driver::named("lavapipe-26.2")));
    let (source, target) = (matrix(F32, "Accumulator"), matrix(E4M3, "B"));
    let body = format!(
        "{source} x; LOAD(x, m0); {target} y = {target}(x); STORE(y, m1); coopMatTransposeNV(y, x); STORE(y, m2);"
    );
    let inputs =
        Vec::from_iter((-32..32).map(|it| F32.encode(f64::from(it) * 1.3, Mode::Nearest).unwrap()));
    let buffer = pack(&[(F32, &inputs), (E4M3, &[0; 2 * ELEMENTS])]);
    let job = (shader(&tools, &[F32, E4M3, E4M3], 1, &body), buffer);
    let after = emulating(&driver).guest(run_with_nv_matrices, job).unwrap();

    let order = (0..ELEMENTS).chain((0..ELEMENTS).map(|i| i % 8 * 8 + i / 8));
    let expected = order.map(|i| F32.convert(inputs[i], E4M3, Mode::Nearest).unwrap());
    assert_eq!(tail(&after, E4M3, 2 * ELEMENTS), Vec::from_iter(expected));
}

guest! {
    /// The raw component types of the factors and the sum of each product.
    fn products() -> Vec<[i32; 3]> {
        let instance = Instance::new().unwrap();
        let functions = khr::cooperative_matrix::Instance::new(instance.entry(), instance.raw());
        let physical = instance.first_adapter().unwrap().raw();
        // SAFETY: the device has the extension.
        let all = unsafe { functions.get_physical_device_cooperative_matrix_properties(physical) };
        all.unwrap().iter().map(|it| [it.a_type, it.b_type, it.c_type].map(vk::ComponentTypeKHR::as_raw)).collect()
    }
}

#[test]
fn every_product_on_offer_is_right() {
    let (tools, driver) = (need!(Tools::pinned()), need!(Driver::named("lavapipe-26.2")));
    let own = driver.bare().guest(products, ()).unwrap();
    let listed = emulating(&driver).guest(products, ()).unwrap();
    assert_eq!(listed[..own.len()], own);
    // Debian 12's loader is older than the query.
    let under_old_loader = driver.mended().passes("float8,bfloat16").loader(Loader::System);
    assert_eq!(under_old_loader.guest(products, ()).unwrap(), listed);

    let number = |raw| match raw {
        0 => F16,
        1 => F32,
        1_000_141_000 => Bf16,
        1_000_491_002 => E4M3,
        1_000_491_003 => E5M2,
        _ => panic!("the component type {raw} is on offer"),
    };
    let offered: Vec<[Number; 3]> = listed[own.len()..].iter().map(|it| it.map(number)).collect();
    assert_eq!(offered.len(), 10);

    let mut rng = fastrand::Rng::with_seed(8);
    let (mut jobs, mut expected) = (Vec::new(), Vec::new());
    for types @ [left, right, sum] in offered {
        // Multiples of a half up to 4, so that every partial sum is exact in a half.
        let [a, b, c] = [(); 3].map(|()| [(); ELEMENTS].map(|()| f64::from(rng.i8(-8..=8)) / 2.0));
        let product = std::array::from_fn(|i| {
            c[i] + (0..8).map(|k| a[i / 8 * 8 + k] * b[k * 8 + i % 8]).sum::<f64>()
        });
        let bits = |number: Number, values: [f64; ELEMENTS]| {
            values.map(|it| number.encode(it, Mode::Nearest).unwrap())
        };
        let body = format!(
            "{} a; {} b; {} c; LOAD(a, m0); LOAD(b, m1); LOAD(c, m2); c = coopMatMulAdd(a, b, c); STORE(c, m2);",
            matrix(left, "A"),
            matrix(right, "B"),
            matrix(sum, "Accumulator"),
        );
        let buffer =
            pack(&[(left, &bits(left, a)), (right, &bits(right, b)), (sum, &bits(sum, c))]);
        jobs.push((shader(&tools, &types, 1, &body), buffer));
        expected.push((types, bits(sum, product)));
    }
    for (after, (types, expected)) in
        emulating(&driver).guest(run_each, jobs).unwrap().iter().zip(expected)
    {
        assert_eq!(tail(after, types[2], ELEMENTS), expected, "{types:?}");
    }
}

#[test]
fn bfloat16_products_have_its_whole_range() {
    const COUNT: usize = 128;
    let (tools, driver) = (need!(Tools::pinned()), need!(Driver::named("lavapipe-26.2")));
    let mut rng = fastrand::Rng::with_seed(16);
    let (mut left, mut right) = (vec![0; COUNT * ELEMENTS], vec![0; COUNT * ELEMENTS]);
    // One element in each row, so that every sum is one product and has one right answer.
    for row in left.chunks_mut(8) {
        row[rng.usize(..8)] = rng.u64(..1 << 16) & 0xbfff | rng.u64(..2) << 14;
    }
    right.fill_with(|| rng.u64(..1 << 16));
    for (i, special) in [0x7f80, 0xff80, 0x7fc0, 0x0001, 0x7f7f, 0x8000].into_iter().enumerate() {
        left[i * ELEMENTS..][..8].copy_from_slice(&[special, 0, 0, 0, 0, 0, 0, 0]);
        right[(i + 8) * ELEMENTS + 9] = special;
    }
    let [a, b, c] = [matrix(Bf16, "A"), matrix(Bf16, "B"), matrix(F32, "Accumulator")];
    let body = format!(
        "{a} a; {b} b; LOAD(a, m0); LOAD(b, m1); STORE(coopMatMulAdd(a, b, {c}(0.0)), m2);"
    );
    let buffer = pack(&[(Bf16, &left), (Bf16, &right), (F32, &vec![0; COUNT * ELEMENTS])]);
    let job = (shader(&tools, &[Bf16, Bf16, F32], COUNT, &body), buffer);
    let after = emulating(&driver).guest(run_each, vec![job]).unwrap();

    for (i, got) in tail(&after[0], F32, COUNT * ELEMENTS).into_iter().enumerate() {
        let (start, row, column) = (i / ELEMENTS * ELEMENTS, i / 8 % 8, i % 8);
        let term =
            |k| Bf16.value(left[start + row * 8 + k]) * Bf16.value(right[start + k * 8 + column]);
        let (got, expected) = (f32::from_bits(got as u32), (0..8).map(term).sum::<f64>() as f32);
        // A driver may flush a denormal sum.
        let is_right = got == expected
            || (got.is_nan() && expected.is_nan())
            || (expected.is_subnormal() && got == 0.0);
        assert!(is_right, "element {i} is {got:e}, not {expected:e}");
    }
}
