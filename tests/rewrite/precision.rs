use vkmend_passes::mend;
use vkmend_testbed::{Tools, need};

use crate::{mended, passes, shader};

const TYPES: &str = "%pair = OpTypeStruct %uint %uint
    %parts = OpTypeStruct %float %int
    %vec2 = OpTypeVector %float 2
    %vec4 = OpTypeVector %float 4
    %ivec2 = OpTypeVector %int 2
    %v2 = OpUndef %vec2
    %v4 = OpUndef %vec4
    %private = OpTypePointer Private %int
    %exponent = OpVariable %private Private
    %texture = OpTypeImage %float 2D 0 0 0 1 Unknown
    %storage = OpTypeImage %float 2D 0 0 0 2 Rgba8
    %sampled = OpUndef %texture
    %image = OpUndef %storage";

fn relaxed(tools: &Tools, body: &str) -> Vec<u32> {
    tools.compute(&shader("OpDecorate %r RelaxedPrecision", TYPES, body))
}

#[test]
fn results_that_need_whole_operands_lose_the_decoration() {
    let tools = need!(Tools::find());
    for operation in [
        "OpBitCount %int %x",
        "OpBitReverse %uint %x",
        "OpBitcast %uint %f",
        "OpBitFieldUExtract %uint %x %x %x",
        "OpBitFieldSExtract %uint %x %x %x",
        "OpBitFieldInsert %uint %x %x %x %x",
        "OpIAddCarry %pair %x %x",
        "OpISubBorrow %pair %x %x",
        "OpUMulExtended %pair %x %x",
        "OpSMulExtended %pair %x %x",
        "OpImageQuerySize %ivec2 %image",
        "OpImageQuerySizeLod %ivec2 %sampled %x",
        "OpExtInst %int %glsl FindILsb %x",
        "OpExtInst %int %glsl FindSMsb %x",
        "OpExtInst %int %glsl FindUMsb %x",
        "OpExtInst %uint %glsl PackSnorm4x8 %v4",
        "OpExtInst %uint %glsl PackHalf2x16 %v2",
        "OpExtInst %vec2 %glsl UnpackHalf2x16 %x",
        "OpExtInst %vec4 %glsl UnpackUnorm4x8 %x",
        "OpExtInst %float %glsl Frexp %f %exponent",
        "OpExtInst %parts %glsl FrexpStruct %f",
        "OpExtInst %float %glsl Ldexp %f %x",
    ] {
        let output = mended(&tools, &relaxed(&tools, &format!("%r = {operation}")), "precision");
        assert!(!tools.disassemble(&output).contains("RelaxedPrecision"), "{operation}");
    }
}

#[test]
fn ordinary_mediump_is_left_alone() {
    let tools = need!(Tools::find());
    let relaxed_base = shader(
        "OpDecorate %r RelaxedPrecision\nOpDecorate %base RelaxedPrecision",
        "",
        "%base = OpIAdd %uint %x %x\n%r = OpBitFieldUExtract %uint %base %x %x",
    );
    for code in [
        relaxed(&tools, "%r = OpFMul %float %f %f"),
        relaxed(&tools, "%r = OpExtInst %float %glsl Sqrt %f"),
        relaxed(&tools, "%r = OpLoad %int %exponent"),
        tools.compute(&shader("OpDecorate %exponent RelaxedPrecision", TYPES, "")),
        tools.compute(&relaxed_base),
    ] {
        assert_eq!(mend(&code, passes("precision"), &Default::default()).unwrap().code, None);
    }
}

#[test]
fn a_bit_field_follows_its_base_out_of_relaxed_precision() {
    let tools = need!(Tools::find());
    let code = tools.compute(&shader(
        "OpDecorate %r RelaxedPrecision\nOpDecorate %base RelaxedPrecision",
        "",
        "%base = OpBitReverse %uint %x\n%r = OpBitFieldUExtract %uint %base %x %x",
    ));
    assert!(!tools.disassemble(&mended(&tools, &code, "precision")).contains("Relaxed"));
}

#[test]
fn a_group_keeps_its_other_members_and_its_other_decorations() {
    let tools = need!(Tools::find());
    let code = tools.compute(&shader(
        "OpDecorate %100 RelaxedPrecision
        OpDecorate %100 NoContraction
        %100 = OpDecorationGroup
        OpGroupDecorate %100 %101 %102
        OpGroupDecorate %100 %103",
        "",
        "%101 = OpExtInst %float %glsl Ldexp %f %x
        %102 = OpFMul %float %f %f
        %103 = OpBitcast %float %x",
    ));
    let text = tools.disassemble(&mended(&tools, &code, "precision"));
    let annotations: Vec<&str> = text.lines().filter(|line| line.contains("Decorat")).collect();
    let expected = [
        "OpDecorate %100 RelaxedPrecision",
        "OpDecorate %100 NoContraction",
        "%100 = OpDecorationGroup",
        "OpGroupDecorate %100 %102",
        "OpDecorate %101 NoContraction",
        "OpDecorate %103 NoContraction",
    ];
    assert_eq!(annotations, expected);
}

#[test]
fn what_glslang_relaxes_today_is_mended() {
    let tools = need!(Tools::find());
    let source = "#version 310 es
        layout(binding = 0) buffer B { highp int bits; highp uint packed; mediump vec2 pair; };
        void main() { bits = findLSB(0x10000); packed = packHalf2x16(pair); }";
    let code = tools.glsl("comp", source);
    assert_eq!(mend(&code, passes("precision"), &Default::default()).unwrap().applied[0].1, 2);
    let text = tools.disassemble(&mended(&tools, &code, "precision"));
    assert!(text.contains("OpMemberDecorate %B 2 RelaxedPrecision"), "{text}");
}
