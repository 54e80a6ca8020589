use vkmend_passes::{Pass, PassSet, mend};
use vkmend_spirv::Op;
use vkmend_spirv::reflect::Summary;

use crate::{find, offsets};

fn narrow_carry() -> Vec<u32> {
    Pass::named("carry").unwrap().cases()[0].shader(4, 3)
}

#[test]
fn damage_is_named_with_its_offset() {
    let sound = narrow_carry();
    let [site, end] = [Op::IAddCarry, Op::FunctionEnd].map(|op| find(&sound, op).unwrap());
    for (word, value, cause, offset) in [
        (0, 0x1234, "magic number is 0x00001234", 0),
        (1, 0x2_0000, "unknown SPIR-V version", 1),
        (3, u32::MAX, "past SPIR-V's limit of 4194303", 3),
        (site, Op::IAddCarry as u32, "word count of zero", site),
        (end, 2 << 16, "past the end", end),
        (end, 1 << 16, "cut short", sound.len()),
        (site + 2, 9999, "id %9999 is outside", site),
        (site + 2, 1, "id %1 is defined twice", site),
    ] {
        let mut code = sound.clone();
        code[word] = value;
        let message = mend(&code, PassSet::DEFAULT, &Default::default()).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
        assert!(message.ends_with(&format!("(at word {offset})")), "{message}");
    }
}

#[test]
fn every_truncation_is_refused() {
    let code = narrow_carry();
    for length in 0..code.len() {
        assert!(
            mend(&code[..length], PassSet::DEFAULT, &Default::default()).is_err(),
            "{length} words"
        );
    }
}

#[test]
fn a_module_past_256_mib_is_refused_unread() {
    let message =
        mend(&vec![0; (64 << 20) + 1], PassSet::ALL, &Default::default()).unwrap_err().to_string();
    assert!(message.contains("256 MiB"), "{message}");
}

#[test]
fn mutated_modules_are_refused_or_come_out_well_framed() {
    let mut rng = fastrand::Rng::with_seed(2);
    let (mut refused, mut rewritten) = (0, 0);
    for case in PassSet::ALL.iter().flat_map(Pass::cases) {
        let sound = case.shader(rng.u8(1..=4), rng.u8(0..=6));
        let starts: Vec<usize> = offsets(&sound).collect();
        for _ in 0..30 {
            let mut code = sound.clone();
            for _ in 0..rng.u8(1..4) {
                let (word, start) = (rng.usize(..code.len()), starts[rng.usize(..starts.len())]);
                match rng.u8(0..8) {
                    0 => code[word] ^= 1 << rng.u8(0..32),
                    1 | 2 => code[start] = code[start] & !0xffff | rng.u32(0..210),
                    _ => code[word] = rng.u32(0..sound[3]),
                }
            }
            drop(Summary::of(&code));
            match mend(&code, PassSet::ALL, &Default::default()).map(|outcome| outcome.code) {
                Err(_) => refused += 1,
                Ok(None) => {}
                Ok(Some(output)) => {
                    let last = offsets(&output).last().unwrap();
                    assert_eq!(last + (output[last] >> 16) as usize, output.len());
                    rewritten += 1;
                }
            }
        }
    }
    assert!(refused > 500 && rewritten > 500, "{refused} refused, {rewritten} rewritten");
}
