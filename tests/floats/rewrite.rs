//! What the rewrite does to types, and where it gives up.

use vkmend_passes::{Pass, mend};
use vkmend_testbed::{Run, Tools, need, read_spirv, write_spirv};

use crate::{PRELUDE, both_passes, compute, lowered};

/// For [`Tools::compute`], with a value of each family: `%51` and `%short`.
pub(crate) fn module(declarations: &str, body: &str) -> String {
    format!(
        r#"OpCapability Int8
        OpCapability Float8EXT
        OpCapability BFloat16TypeKHR
        OpExtension "SPV_EXT_float8"
        OpExtension "SPV_KHR_bfloat16"
        OpName %50 "e4m3"
        %50 = OpTypeFloat 8 Float8E4M3EXT
        %bf16 = OpTypeFloat 16 BFloat16KHR
        %51 = OpUndef %50
        %short = OpUndef %bf16
        {declarations}
        {body}"#
    )
}

/// `code` with an instruction that no grammar has, ahead of the last OpReturn, and that instruction.
fn with_unknown(mut code: Vec<u32>, operands: &[u32]) -> (Vec<u32>, Vec<u32>) {
    let unknown = [&[(operands.len() as u32 + 1) << 16 | 0x7ff0], operands].concat();
    code.splice(code.len() - 2..code.len() - 2, unknown.iter().copied());
    (code, unknown)
}

fn why_not(code: &[u32]) -> String {
    let mut skipped = mend(code, both_passes(), &Default::default()).unwrap().skipped;
    skipped.pop().expect("a pass is skipped").1
}

#[test]
fn a_matrix_capability_without_matrices_leaves_nothing_behind() {
    let tools = need!(Tools::pinned());
    for (plain, implying) in [
        ("Float8EXT", "Float8CooperativeMatrixEXT"),
        ("BFloat16TypeKHR", "BFloat16CooperativeMatrixKHR"),
    ] {
        let text = module("", "").replacen(plain, implying, 1);
        let code = tools.compute(&text);
        tools.validate(&code).unwrap();
        tools
            .validate(&mend(&code, both_passes(), &Default::default()).unwrap().code.unwrap())
            .unwrap();
    }
}

/// The integer types come after the small floats that they equal.
const TWINS: &str = "%e5m2 = OpTypeFloat 8 Float8E5M2EXT
    %e4m3x2 = OpTypeVector %50 2
    %e5m2x2 = OpTypeVector %e5m2 2
    %52 = OpTypeFunction %50 %e5m2x2
    %60 = OpTypeInt 8 0
    %61 = OpTypeVector %60 2
    %62 = OpTypeFunction %60 %61
    %63 = OpUndef %60
    %99 = OpUndef %float";

#[test]
fn equal_types_merge_beside_an_unknown_instruction() {
    let tools = need!(Tools::pinned());
    let body = "%bits = OpBitcast %60 %51\n%x = OpFConvert %e5m2 %51";
    let (code, unknown) = with_unknown(tools.compute(&module(TWINS, body)), &[61, 98, 63, 60, 62]);
    let mut output = mend(&code, both_passes(), &Default::default()).unwrap().code.unwrap();

    let at = output.windows(unknown.len()).position(|it| it == unknown).expect("it is copied");
    output.drain(at..at + unknown.len());
    tools.validate(&output).unwrap();
    // What it names is still there.
    let (int, vector, function) = (4 << 16 | 21, 4 << 16 | 23, 4 << 16 | 33);
    for declaration in [[int, 60, 8, 0], [vector, 61, 60, 2], [function, 62, 60, 61]] {
        assert!(output.windows(4).any(|it| it == declaration), "{declaration:?}");
    }
    assert!(!tools.disassemble(&output).contains("OpBitcast %uchar"));
}

#[test]
fn an_unknown_instruction_that_may_touch_a_small_float_stops_the_pass() {
    let tools = need!(Tools::pinned());
    for (operands, cause) in [
        ([50, 98, 63], "may look inside the small float %50"),
        ([60, 98, 51], "may look inside the small float %51"),
        ([60, 98, 52], "may name the merged type %52"),
    ] {
        let (code, _) = with_unknown(tools.compute(&module(TWINS, "")), &operands);
        assert_eq!(why_not(&code), format!("the unknown opcode 32752 {cause}"));
    }
}

#[test]
fn what_integers_cannot_do_is_refused_by_name() {
    let tools = need!(Tools::pinned());
    let matrix =
        "%n = OpConstant %uint 2\n%m = OpTypeCooperativeMatrixKHR %50 %n %n %n %n\n%u = OpUndef %m";
    for (declarations, body, cause) in [
        ("", "%r = OpFAdd %bf16 %short %short", "FAdd on bf16"),
        ("%bool = OpTypeBool", "%r = OpIsNan %bool %51", "IsNan on e4m3"),
        ("", "%r = OpExtInst %bf16 %glsl FAbs %short", "FAbs on bf16"),
        ("%r = OpSpecConstantOp %bf16 QuantizeToF16 %short", "", "SpecConstantOp on bf16"),
        ("%v = OpTypeVector %bf16 2\n%m = OpTypeMatrix %v 2", "", "OpTypeMatrix of bf16"),
        ("%p = OpTypePointer Input %50", "", "storage class Input"),
        (
            "%v = OpTypeVector %50 8\n%w = OpTypeVector %float 8\n%u = OpUndef %w",
            "%r = OpFConvert %v %u",
            "long vector",
        ),
        (matrix, "%r = OpCooperativeMatrixMulAddKHR %m %u %u %u", "accumulates in e4m3"),
    ] {
        let why = why_not(&tools.compute(&module(declarations, body)));
        assert!(why.contains(cause), "{why}");
    }
}

#[test]
fn a_capability_without_its_type_goes_too() {
    let tools = need!(Tools::pinned());
    let text = module("", "");
    let kept = text.lines().filter(|it| !["%50", "%bf16"].iter().any(|id| it.contains(id)));
    lowered(&tools, &tools.compute(&Vec::from_iter(kept).join("\n")));
}

#[test]
fn fast_math_defaults_go_with_their_type() {
    let tools = need!(Tools::pinned());
    let modes = ["%50", "%bf16", "%float"]
        .map(|ty| format!("OpExecutionModeId %main FPFastMathDefault {ty} %none\n"));
    let header = "OpCapability FloatControls2\nOpExtension \"SPV_KHR_float_controls2\"";
    let text = module(&format!("{header}\n{TWINS}\n%none = OpConstant %uint 0"), &modes.concat());
    let code = tools.compute(&text);
    tools.validate(&code).unwrap();
    assert!(tools.disassemble(&lowered(&tools, &code)).contains("FPFastMathDefault %float"));
}

#[test]
fn an_output_still_starts_with_its_converted_constant() {
    let tools = need!(Tools::pinned());
    let declarations = "%small = OpSpecConstant %50 1.5
        %wide = OpSpecConstantOp %float FConvert %small
        %pointer = OpTypePointer Output %float
        %70 = OpVariable %pointer Output %wide";
    let interface =
        "OpEntryPoint Vertex %main \"main\"\nOpName %70 \"out\"\nOpDecorate %70 Location 0";
    let text = module(declarations, interface);
    let output = tools.disassemble(&lowered(&tools, &tools.compute(&text)));
    assert!(output.contains("OpStore %out"), "{output}");
}

#[test]
fn either_pass_leaves_the_other_family_to_the_driver() {
    let tools = need!(Tools::pinned());
    let source = "layout(binding = 0) buffer B { bf16vec2 x; fe4m3vec2 y; fe5m2vec2 z; };
        void main() { saturatedConvertEXT(y, x); x = bf16vec2(z); }";
    let code = compute(&tools, source);
    for (pass, gone, kept) in
        [("float8", "Float8", "BFloat16KHR"), ("bfloat16", "BFloat16", "SaturatedTo")]
    {
        let output = mend(&code, Pass::named(pass).unwrap().into(), &Default::default())
            .unwrap()
            .code
            .unwrap();
        tools.validate(&output).unwrap();
        let text = tools.disassemble(&output);
        assert!(!text.contains(gone) && text.contains(kept), "{text}");
    }
}

#[test]
fn converted_constants_reach_images_subgroups_and_debug_information() {
    let tools = need!(Tools::pinned());
    let source = "#extension GL_KHR_shader_subgroup_arithmetic : require
        #extension GL_KHR_shader_subgroup_shuffle : require
        layout(constant_id = 0) const floate4m3_t a = floate4m3_t(1.5);
        layout(constant_id = 1) const bfloat16_t b = bfloat16_t(2.5);
        const float wide = float(a);
        const vec2 pair = vec2(wide, float(b));
        layout(binding = 0) buffer B { vec4 y; };
        layout(binding = 1) uniform sampler2D image;
        vec4 fetch() { return textureLod(image, pair, wide); }
        void main() { y = max(fetch(), wide) + subgroupAdd(wide) + subgroupShuffle(wide, 1); }";
    let options = ["-S", "comp", "--target-env", "vulkan1.3", "-gVS"];
    let code = tools.glslang(&options, &format!("{PRELUDE}{source}"));
    assert!(tools.disassemble(&code).contains("OpSpecConstantOp %float FConvert"));

    // What stands in for the constant is left to debug information.
    let text = tools.disassemble(&lowered(&tools, &code));
    assert!(text.contains("%wide = OpConstantNull"), "{text}");
    let uses = text.lines().filter(|line| line.split(' ').skip(2).any(|word| word == "%wide"));
    assert_eq!(Vec::from_iter(uses.filter(|line| !line.contains("Debug"))), [""; 0]);
}

#[test]
fn untyped_pointers_name_the_merged_types() {
    let tools = need!(Tools::pinned());
    let declarations = format!(
        "{TWINS}
        OpCapability UntypedPointersKHR
        OpExtension \"SPV_KHR_untyped_pointers\"
        OpDecorate %block Block
        OpMemberDecorate %block 0 Offset 0
        OpDecorate %buffer DescriptorSet 0
        OpDecorate %buffer Binding 0
        %pointer = OpTypeUntypedPointerKHR StorageBuffer
        %block = OpTypeStruct %e4m3x2
        %zero = OpConstant %uint 0
        %buffer = OpUntypedVariableKHR %pointer StorageBuffer %block"
    );
    let body = "%p = OpUntypedAccessChainKHR %pointer %e5m2x2 %buffer %zero\n%x = OpLoad %e5m2 %p";
    let text = module(&declarations, body);
    let output = tools.disassemble(&lowered(&tools, &tools.compute(&text)));
    assert!(output.contains("OpCapability StorageBuffer8BitAccess"), "{output}");
}

#[test]
fn damage_is_no_cause_to_panic() {
    let tools = need!(Tools::pinned());
    let declarations = format!(
        "{TWINS}
        %n = OpConstant %uint 0
        %c = OpSpecConstant %50 1
        %k = OpSpecConstantOp %float FConvert %c
        %m = OpTypeCooperativeMatrixKHR %50 %n %n %n %n
        %f = OpTypeCooperativeMatrixKHR %float %n %n %n %n
        %a = OpUndef %m
        %pair = OpTypeVector %bf16 2
        %v = OpUndef %pair"
    );
    let body = "%x = OpFConvert %e5m2 %k\n%y = OpFConvert %f %a\n%d = OpDot %bf16 %v %v
        %z = OpCooperativeMatrixMulAddKHR %f %a %a %y\n%w = OpConvertFToU %uint %d";
    let sound = tools.compute(&module(&declarations, body));
    assert_eq!(mend(&sound, both_passes(), &Default::default()).unwrap().applied.len(), 2);
    let mut rng = fastrand::Rng::with_seed(16);
    let mut rewritten = 0;
    for _ in 0..4000 {
        let mut code = sound.clone();
        for _ in 0..rng.usize(1..4) {
            let victim = rng.usize(5..code.len());
            code[victim] =
                if rng.bool() { sound[rng.usize(5..code.len())] } else { rng.u32(0..64) };
        }
        rewritten += usize::from(
            mend(&code, both_passes(), &Default::default()).is_ok_and(|it| it.code.is_some()),
        );
    }
    assert!(rewritten > 400, "only {rewritten} got as far as an output");
}

#[test]
fn fix_lowers_what_it_can_and_says_why_not_otherwise() {
    let tools = need!(Tools::pinned());
    let run = Run::new();
    let code =
        tools.compute(&module("", "%x = OpFConvert %float %51\n%r = OpFAdd %bf16 %short %short"));
    write_spirv(run.home().join("in.spv"), &code);
    let outcome = run.vkmend(["fix", "--passes", "float8,bfloat16", "in.spv", "-o", "out.spv"]);
    assert!(outcome.code() == Some(1) && outcome.stderr.contains("FAdd on bf16"), "{outcome}");
    let text = tools.disassemble(&read_spirv(run.home().join("out.spv")));
    assert!(!text.contains("Float8") && text.contains("BFloat16KHR"), "{text}");
}
