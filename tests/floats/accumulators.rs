//! Accumulators of 8-bit floats, which vkd3d-proton uses for FSR4 whatever the device lists.

use vkmend_gpu::Device;
use vkmend_testbed::{Driver, Tools, guest, need};

use crate::matrices::{ELEMENTS, matrix, pack, shader, shader_with, tail};
use crate::reference::Mode;
use crate::reference::Number::*;
use crate::{PRELUDE, emulating, lowered, run_each};

#[test]
fn a_product_is_stored_in_8_bits() {
    let (tools, driver) = (need!(Tools::pinned()), need!(Driver::named("lavapipe-26.2")));
    let [a, b] = ["A", "B"].map(|usage| matrix(E4M3, usage));
    let [sum, narrow] = [F32, E4M3].map(|number| matrix(number, "Accumulator"));
    let body = format!(
        "{a} a; {b} b; LOAD(a, m0); LOAD(b, m1); {narrow} c = {narrow}(coopMatMulAdd(a, b, {sum}(0.0))); STORE(c, m2);"
    );
    let mut rng = fastrand::Rng::with_seed(4);
    let [left, right] =
        [(); 2].map(|()| [(); 4 * ELEMENTS].map(|()| f64::from(rng.i8(-14..=14)) / 2.0));
    let encode = |value| E4M3.encode(value, Mode::Nearest).unwrap();
    let buffer =
        pack(&[(E4M3, &left.map(encode)), (E4M3, &right.map(encode)), (E4M3, &[0; 4 * ELEMENTS])]);
    let after = emulating(&driver)
        .guest(run_each, vec![(shader(&tools, &[E4M3; 3], 4, &body), buffer)])
        .unwrap();
    let expected = (0..4 * ELEMENTS).map(|i| {
        let term = |k| left[i / 8 * 8 + k] * right[i / ELEMENTS * ELEMENTS + k * 8 + i % 8];
        encode((0..8).map(term).fold(0.0, |sum, it| sum + it))
    });
    assert_eq!(tail(&after[0], E4M3, 4 * ELEMENTS), Vec::from_iter(expected));
}

#[test]
fn every_byte_survives_memory_in_either_layout() {
    let (tools, driver) = (need!(Tools::pinned()), need!(Driver::named("lavapipe-26.2")));
    let body = format!(
        "{} x; LOAD(x, m0); coopMatStore(x, m1, at, 8, gl_CooperativeMatrixLayoutColumnMajor);",
        matrix(E5M2, "Accumulator")
    );
    let buffer = pack(&[(E5M2, &Vec::from_iter(0..256)), (E5M2, &[0; 256])]);
    let after = emulating(&driver)
        .guest(run_each, vec![(shader(&tools, &[E5M2; 2], 4, &body), buffer)])
        .unwrap();
    let transposed = (0..256).map(|i| i / 64 * 64 + i % 8 * 8 + i / 8 % 8);
    assert_eq!(tail(&after[0], E5M2, 256), Vec::from_iter(transposed));
}

#[test]
fn dxil_spirvs_transfer_holds_whatever_the_layouts() {
    let (tools, driver) = (need!(Tools::pinned()), need!(Driver::named("lavapipe-26.2")));
    for uses in [["Accumulator", "B"], ["B", "Accumulator"]] {
        let [from, to] = uses.map(|usage| matrix(E4M3, usage));
        // Reversed, as if the two layouts differed.
        let function = format!(
            "{to} transfer({from} x) {{
                {to} y;
                for (int i = 0; i < y.length(); i++) y[i] = x[x.length() - 1 - i];
                return y;
            }}"
        );
        let body = format!("{from} x; LOAD(x, m0); STORE(transfer(x), m1);");
        let plain = shader_with(&tools, &function, &[E4M3; 2], 4, &body);
        let text = tools.disassemble(&plain);
        let name = text.split('"').find(|it| it.starts_with("transfer(")).unwrap();
        let named = tools.assemble_as(6, &text.replace(name, "CoopMatTransfer"));
        lowered(&tools, &named);

        let bytes = Vec::from_iter(0..256);
        let jobs = [plain, named].map(|code| (code, pack(&[(E4M3, &bytes), (E4M3, &[0; 256])])));
        let after = emulating(&driver).guest(run_each, jobs.to_vec()).unwrap();
        assert_ne!(tail(&after[0], E4M3, 256), bytes);
        assert_eq!(tail(&after[1], E4M3, 256), bytes, "{uses:?}");
    }
}

guest! {
    fn compiles(code: Vec<u32>) -> bool {
        Device::first().unwrap().compute_pipeline(&code).is_ok()
    }
}

#[test]
fn navi_31_compiles_what_it_lists_and_never_sees_the_rest() {
    let (tools, driver) = (need!(Tools::pinned()), need!(Driver::named("radv-25.0")));
    let run = emulating(&driver).env("AMDGPU_GPU_ID", "navi31");
    let product = |factor: &str, side: u32, stored: &str| {
        let source = format!(
            "{PRELUDE}
            #extension GL_KHR_cooperative_matrix : require
            #extension GL_KHR_memory_scope_semantics : require
            layout(local_size_x_id = 0, local_size_x = 64) in;
            layout(binding = 0) buffer B {{ uint v[]; }};
            #define MATRIX(type, use) coopmat<type, gl_ScopeSubgroup, {side}, {side}, gl_MatrixUse##use>
            void main() {{
                MATRIX({factor}, A) a; coopMatLoad(a, v, 0, 8, 0);
                MATRIX({factor}, B) b; coopMatLoad(b, v, 128, 8, 0);
                MATRIX({stored}, Accumulator) c; coopMatLoad(c, v, 256, 8, 0);
                MATRIX(float, Accumulator) sum = coopMatMulAdd(a, b, MATRIX(float, Accumulator)(c));
                coopMatStore(MATRIX({stored}, Accumulator)(sum), v, 256, 8, 0);
            }}"
        );
        tools.glslang(&["-S", "comp", "--target-env", "vulkan1.3"], &source)
    };
    for number in ["floate4m3_t", "bfloat16_t"] {
        assert!(run.guest(compiles, product(number, 16, number)).unwrap(), "{number}");
        let outcome = run.guest(compiles, product(number, 32, number));
        assert!(outcome.stderr.contains("in a shape that the device does not list"), "{outcome}");
        assert!(!outcome.unwrap());
    }
}

#[test]
fn the_scratch_counts_against_shared_memory_with_the_shaders_own() {
    let (tools, driver) = (need!(Tools::pinned()), need!(Driver::named("lavapipe-26.2")));
    // Lavapipe has 32,768 bytes, and two subgroups take 256 of them.
    for (declaration, words, fits) in [
        ("const", 8128, true),
        ("const", 8129, false),
        ("layout(constant_id = 0) const", 8128, true),
        ("layout(constant_id = 0) const", 8129, false),
    ] {
        let own = format!("{declaration} uint N = {words}; shared uint own[N];");
        let body =
            format!("{} x; LOAD(x, m0); own[at]++; STORE(x, m1);", matrix(E4M3, "Accumulator"));
        let code = shader_with(&tools, &own, &[E4M3; 2], 4, &body);
        let outcome = emulating(&driver).guest(compiles, code);
        assert_eq!(outcome.stderr.contains("the shader would need 32772"), !fits, "{outcome}");
        assert_eq!(outcome.unwrap(), fits, "{own}");
    }
}
