use vkmend_gpu::Device;
use vkmend_passes::{Effort, Pass, mend};
use vkmend_spirv::Op;
use vkmend_testbed::{Driver, Tools, guest, need};

use crate::{find, mended, passes, shader};

guest! {
    /// Runs `code` on the samples of the named case.
    fn first_mismatch((name, code): (String, Vec<u32>)) -> Option<String> {
        let cases = passes("idiv,remainder").iter().flat_map(Pass::cases);
        let case = { cases }.find(|case| case.name == name).unwrap();
        let trial = case.trial(1, Effort::Thorough);
        let after = Device::first().unwrap().run(&code, trial.buffer(), trial.workgroups());
        trial.check(&after.unwrap()).err().map(|mismatch| mismatch.to_string())
    }
}

/// Moves the result of the one OpFDiv by `ulps`.
fn with_reciprocal_off_by(tools: &Tools, code: &[u32], ulps: i32) -> Vec<u32> {
    let text = tools.disassemble(code);
    let division = text.lines().find(|line| line.contains("OpFDiv")).unwrap();
    let (result, operation) = division.split_once(" = ").unwrap();
    let inexact = format!(
        "%exact = {operation}
        %bits = OpBitcast %uint %exact
        %moved = OpIAdd %uint %bits %ulps
        {result} = OpBitcast %float %moved"
    );
    let function = text.lines().find(|line| line.contains("OpFunction ")).unwrap();
    let constant = format!("%ulps = OpConstant %uint {}\n{function}", ulps.cast_unsigned());
    tools.assemble(&text.replace(division, &inexact).replace(function, &constant))
}

#[test]
fn division_stays_exact_with_a_reciprocal_three_ulp_off() {
    let (tools, driver) = (need!(Tools::find()), need!(Driver::named("lavapipe-25.0")));
    let cases = Pass::named("idiv").unwrap().cases();
    for name in ["UDiv u32", "UMod u32"] {
        let case = cases.iter().find(|case| case.name == name).unwrap();
        let code = mended(&tools, &case.shader(1, 3), "idiv");
        // Far more than the margin must fail, or this test could not.
        for (ulps, exact) in [(-3, true), (3, true), (40, false)] {
            let input = (name.into(), with_reciprocal_off_by(&tools, &code, ulps));
            let mismatch = driver.bare().guest(first_mismatch, input).unwrap();
            assert_eq!(mismatch.is_none(), exact, "{name}, {ulps} ULP: {mismatch:?}");
        }
    }
}

#[test]
fn signed_remainders_are_exact_under_idiv_alone_and_with_remainder() {
    let (tools, driver) = (need!(Tools::find()), need!(Driver::named("lavapipe-22.3")));
    let cases = Pass::named("remainder").unwrap().cases();
    for case in cases.iter().filter(|case| case.name.contains("i32")) {
        for names in ["idiv", "idiv,remainder"] {
            let code = mended(&tools, &case.shader(1, 3), names);
            for op in [Op::UDiv, Op::UMod, Op::SDiv, Op::SRem, Op::SMod] {
                assert_eq!(find(&code, op), None, "{}: {op:?} is left", case.name);
            }
            // A constant divisor needs no reciprocal, even after `remainder` has been at it.
            assert_eq!(find(&code, Op::FDiv).is_none(), case.name.contains(" by "));
            let mismatch = driver.bare().guest(first_mismatch, (case.name.clone(), code)).unwrap();
            assert_eq!(mismatch, None, "{} under {names}", case.name);
        }
    }
}

#[test]
fn specialization_is_respected() {
    let tools = need!(Tools::find());
    let declarations = "%n = OpSpecConstant %uint 8\n%half = OpSpecConstantOp %uint UDiv %n %n";
    let folded = tools.compute(&shader("", declarations, ""));
    assert_eq!(mend(&folded, passes("idiv,remainder"), &Default::default()).unwrap().code, None);

    let code = tools.compute(&shader("", declarations, "%q = OpUDiv %uint %x %n"));
    assert!(find(&mended(&tools, &code, "idiv"), Op::FDiv).is_some(), "8 is only the default");
}

#[test]
fn operands_of_mixed_signedness_and_zero_divisors_stay_valid() {
    let tools = need!(Tools::find());
    let declarations = "%i = OpUndef %int
        %zero = OpConstantNull %int
        %seven = OpConstant %uint 7
        %minus_eight = OpConstant %int -8";
    let mut body = String::new();
    for op in ["SDiv", "SRem", "SMod"] {
        for (ty, x) in [("int", "x"), ("uint", "i"), ("int", "i"), ("uint", "x")] {
            for y in ["x", "i", "zero", "seven", "minus_eight"] {
                body += &format!("%{op}_{ty}_{x}_{y} = Op{op} %{ty} %{x} %{y}\n");
            }
        }
    }
    let code = tools.compute(&shader("", declarations, &body));
    tools.validate(&code).unwrap();
    for names in ["idiv", "remainder", "idiv,remainder"] {
        mended(&tools, &code, names);
    }
}

#[test]
fn a_power_of_two_modulus_is_a_mask() {
    let tools = need!(Tools::find());
    let text = shader("", "%n = OpConstant %uint 256", "%100 = OpSMod %uint %x %n");
    let text = tools.disassemble(&mended(&tools, &tools.compute(&text), "remainder"));
    let line = text.lines().find(|line| line.starts_with("%100 = ")).unwrap();
    assert!(line.contains("OpBitwiseAnd") && line.ends_with("%uint_255"), "{line}");
}
