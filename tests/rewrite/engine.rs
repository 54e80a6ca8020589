use vkmend_passes::{PassSet, mend};
use vkmend_spirv::reflect::Summary;
use vkmend_spirv::{Context, Module, Op, Pipeline, Stage, Validator};
use vkmend_testbed::{Tools, need};

use crate::{find, mended, offsets, passes, shader};

const UNKNOWN: u32 = 0x7ffe;

/// Gives the first `op` an opcode that does not exist yet.
fn with_unknown(op: Op, mut code: Vec<u32>) -> Vec<u32> {
    let offset = find(&code, op).unwrap();
    code[offset] = code[offset] & !0xffff | UNKNOWN;
    code
}

#[test]
fn unknown_instructions_are_copied_and_their_results_can_be_operands() {
    let tools = need!(Tools::find());
    let body = "%new = OpNot %uchar %byte\n%r = OpBitReverse %uchar %new";
    let known = tools.compute(&shader("", "", body));
    let disguise = |code| {
        let mut code = with_unknown(Op::Not, code);
        // The first capability, as one that does not exist yet.
        code[6] = 0x00ff_fff0;
        code
    };
    let expected = disguise(mended(&tools, &known, "bitops"));
    assert_eq!(
        mend(&disguise(known), passes("bitops"), &Default::default()).unwrap().code,
        Some(expected)
    );
}

#[test]
fn debug_info_inside_and_after_functions_survives() {
    let tools = need!(Tools::find());
    let source = "#version 450
        layout(binding = 0) buffer B { int x, y; };
        int half_of(int n) { return n / 2; }
        void main() { x = half_of(x) % y; }";
    for flag in ["-g", "-gVS"] {
        let code = tools.glslang(&["-S", "comp", flag], source);
        let count = |code: &[u32]| tools.disassemble(code).matches("Line").count();
        assert_eq!(count(&mended(&tools, &code, "idiv")), count(&code));
    }

    let notes =
        "OpExtension \"SPV_KHR_non_semantic_info\"\n%90 = OpExtInstImport \"NonSemantic.Notes\"";
    let source = shader(notes, "%91 = OpTypeFunction %uint", "%r = OpUDiv %uint %x %x");
    let text = tools.disassemble(&tools.compute(&source));
    let code = tools.assemble(&(text + "%last = OpExtInst %void %90 53 %91"));
    let output = mended(&tools, &code, "idiv,frexp");
    assert_eq!(output.last_chunk::<6>(), code.last_chunk());
}

#[test]
fn types_and_constants_are_added_once() {
    let tools = need!(Tools::find());
    let body = "%a = OpBitReverse %uchar %byte\n%b = OpBitReverse %uchar %a";
    for declarations in ["", "%shift = OpConstant %uint 24"] {
        let code = tools.compute(&shader("", declarations, body));
        let text = tools.disassemble(&mended(&tools, &code, "bitops"));
        assert_eq!(text.matches("OpConstant %uint 24").count(), 1, "{text}");
    }
}

#[test]
fn ids_may_be_sparse() {
    let tools = need!(Tools::find());
    let body = "%4000000 = OpNot %uchar %byte\n%3000000 = OpBitReverse %uchar %4000000";
    let code = mended(&tools, &tools.compute(&shader("", "", body)), "bitops");
    assert!(code[3] > 4_000_001);
}

#[test]
fn a_pass_that_runs_out_of_ids_stands_aside_and_the_others_apply() {
    let tools = need!(Tools::find());
    let body = "%r = OpBitReverse %uchar %byte";
    let mut code = tools.compute(&shader("OpDecorate %r RelaxedPrecision", "", body));
    code[3] = 4_194_303;
    let outcome = mend(&code, PassSet::DEFAULT, &Default::default()).unwrap();
    assert!(matches!(outcome.applied[..], [(pass, 1)] if pass.name == "precision"));
    let [(pass, why)] = &outcome.skipped[..] else { panic!("{outcome:?}") };
    assert!(pass.name == "bitops" && why.contains("id bound"), "{why}");
    assert_eq!(offsets(&outcome.code.unwrap()).count(), offsets(&code).count() - 1);
}

#[test]
fn a_summary_names_entry_points_and_debug_strings() {
    let tools = need!(Tools::find());
    let debug = "%hash = OpString \"0123abcd.dxil\"\nOpName %main \"größe\"";
    let summary = Summary::of(&tools.compute(&shader(debug, "", ""))).unwrap();
    let [entry] = &summary.entry_points[..] else { panic!("{summary:?}") };
    assert_eq!((entry.stage, &*entry.name), (Stage::Compute, "main"));
    assert_eq!(summary.name.as_deref(), Some("0123abcd.dxil"));
    assert_eq!(summary.debug_strings, ["0123abcd.dxil", "größe"]);
}

#[test]
fn a_new_decoration_precedes_a_first_type_that_is_unknown_and_has_a_constant() {
    let tools = need!(Tools::find());
    let known = tools.assemble(
        r#"OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main"
        OpExecutionMode %main LocalSize 1 1 1
        %new = OpTypeBool
        %null = OpConstantNull %new
        %void = OpTypeVoid
        %fn = OpTypeFunction %void
        %float = OpTypeFloat 32
        %x = OpUndef %float
        %main = OpFunction %void None %fn
        %entry = OpLabel
        %square = OpFMul %float %x %x
        %sum = OpFAdd %float %square %x
        OpReturn
        OpFunctionEnd"#,
    );
    let disguise = |code| with_unknown(Op::TypeBool, code);
    let expected = disguise(mended(&tools, &known, "no-contraction"));
    assert_eq!(
        mend(&disguise(known), passes("no-contraction"), &Default::default()).unwrap().code,
        Some(expected)
    );
}

#[test]
fn a_constant_of_an_unknown_kind_keeps_its_spec_id() {
    let tools = need!(Tools::find());
    let constants = "%new = OpSpecConstant %uint 1\n%old = OpSpecConstantTrue %bool";
    let known =
        tools.compute(&shader("OpDecorate %new SpecId 0\nOpDecorate %old SpecId 1", constants, ""));
    let context = Context { pipeline: Some(Pipeline::default()), ..Context::default() };
    let mended = mend(&with_unknown(Op::SpecConstant, known), passes("specialize"), &context);
    let spec_ids = |code: &[u32]| {
        Module::new(code)
            .unwrap()
            .decorations(spirv::Decoration::SpecId)
            .into_values()
            .flatten()
            .copied()
            .collect::<Vec<_>>()
    };
    assert_eq!(spec_ids(&mended.unwrap().code.unwrap()), [0]);
}

#[test]
fn a_validator_runs_after_each_pass_and_names_the_one_that_it_faults() {
    let tools = need!(Tools::find());
    let body = "%r = OpBitReverse %uchar %byte\n%s = OpShiftLeftLogical %uint %x %x";
    let code = tools.compute(&shader("", "", body));
    let forbids_masks: Validator =
        |code| find(code, Op::BitwiseAnd).map_or(Ok(()), |_| Err("a mask".into()));
    let context = Context { validator: Some(forbids_masks), ..Context::default() };
    let outcome = mend(&code, passes("bitops,mask-shifts"), &context).unwrap();
    assert_eq!(
        format!("{:?}", outcome.skipped),
        r#"[(mask-shifts, "it broke the module: a mask")]"#
    );
    assert_eq!(outcome.code, Some(mended(&tools, &code, "bitops")));
}
