use vkmend_mend::Offline;
use vkmend_passes::{Pass, PassSet};
use vkmend_spirv::Op;
use vkmend_testbed::{Tools, need};

use crate::{find, mended, passes, shader};

/// If a pass emitted something that an earlier one mends, a second rewrite would find it.
#[test]
fn nothing_is_left_for_a_second_rewrite() {
    let settled: PassSet = PassSet::ALL.iter().filter(|pass| pass.settles).collect();
    for case in PassSet::ALL.iter().flat_map(Pass::cases) {
        for lanes in [1, 3] {
            let original = case.shader(lanes, 3);
            let first = Offline::default().mend(&original, PassSet::ALL).unwrap();
            assert_eq!(first.skipped, [], "{}", case.name);
            assert_eq!(
                Offline::default().mend(&original, PassSet::ALL).unwrap().code,
                first.code,
                "{}",
                case.name
            );
            let second = Offline::default().mend(&first.code.unwrap(), settled).unwrap();
            assert_eq!(second.applied, [], "{}", case.name);
        }
    }
}

#[test]
fn a_later_pass_mends_what_an_earlier_one_emits() {
    let tools = need!(Tools::find());
    let code = tools.compute(&shader("", "", "%r = OpSRem %uint %x %x"));
    let applied =
        Offline::default().mend(&code, passes("saturate-casts,idiv,remainder")).unwrap().applied;
    let names: Vec<&str> = applied.iter().map(|(pass, _)| pass.name).collect();
    assert_eq!(names, ["remainder", "idiv", "saturate-casts"]);
}

#[test]
fn the_32_bit_forms_are_left_to_the_driver() {
    let tools = need!(Tools::find());
    let body = "%a = OpIAddCarry %pair %x %x
        %b = OpBitCount %uint %x
        %c = OpBitFieldInsert %uint %x %x %x %x
        %d = OpExtInst %uint %glsl FindUMsb %x
        %e = OpExtInst %float %glsl Ldexp %f %x
        %g = OpExtInst %parts %glsl FrexpStruct %f";
    let types = "%pair = OpTypeStruct %uint %uint\n%parts = OpTypeStruct %float %int";
    let code = tools.compute(&shader("", types, body));
    assert_eq!(Offline::default().mend(&code, PassSet::DEFAULT).unwrap().code, None);
}

#[test]
fn a_relaxed_result_does_not_relax_its_replacement() {
    let tools = need!(Tools::find());
    let text = shader("OpDecorate %100 RelaxedPrecision", "", "%100 = OpUDiv %uint %x %x");
    let code = mended(&tools, &tools.compute(&text), "idiv,precision");
    assert_eq!(code[find(&code, Op::CopyObject).unwrap() + 2], 100);
}
