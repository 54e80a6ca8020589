// The compiler cannot count the turns of a loop whose test it cannot see.
//! values 3
//! fails-bare lavapipe
#version 450
layout(binding = 0) buffer B { uint steps; };
void main() {
    uint count = 0;
    for (uint at = 0xfffffffdu; at >= 4; at++) count++;
    steps = count;
}

// Changes
// - OpEntryPoint GLCompute %main "main"
// + OpEntryPoint GLCompute %main "main" %gl_GlobalInvocationID
// + OpDecorate %gl_GlobalInvocationID BuiltIn GlobalInvocationId
// + %34 = OpConstantNull %uint
// + %_ptr_Private_uint = OpTypePointer Private %uint
// + %36 = OpVariable %_ptr_Private_uint Private %34
// + %v3uint = OpTypeVector %uint 3
// + %_ptr_Input_v3uint = OpTypePointer Input %v3uint
// + %gl_GlobalInvocationID = OpVariable %_ptr_Input_v3uint Input
// + %uint_8 = OpConstant %uint 8
// + %uint_1515870788 = OpConstant %uint 1515870788
// + %uint_1515870784 = OpConstant %uint 1515870784
// + %uint_28 = OpConstant %uint 28
// + %false = OpConstantFalse %bool
// + %uint_1515870785 = OpConstant %uint 1515870785
//
//   %count = OpVariable %_ptr_Function_uint Function
//   %at = OpVariable %_ptr_Function_uint Function
// + %40 = OpLoad %v3uint %gl_GlobalInvocationID
// + %41 = OpCompositeExtract %uint %40 0
// + %42 = OpCompositeExtract %uint %40 1
// + %43 = OpCompositeExtract %uint %40 2
// + %44 = OpIMul %uint %41 %41
// + %45 = OpIMul %uint %44 %44
// + %46 = OpIMul %uint %45 %45
// + OpStore %36 %46
//   OpStore %count %uint_0
//   OpStore %at %uint_4294967293
//
//   %16 = OpLabel
//   %17 = OpLoad %uint %at
// - %20 = OpUGreaterThanEqual %bool %17 %uint_4
// + %48 = OpLoad %uint %36
// + %49 = OpBitwiseAnd %uint %48 %uint_4
// + %50 = OpBitwiseXor %uint %17 %49
// + %52 = OpBitwiseAnd %uint %48 %uint_8
// + %55 = OpBitwiseOr %uint %52 %uint_1515870784
// + %56 = OpBitwiseXor %uint %uint_1515870788 %55
// + %47 = OpUGreaterThanEqual %bool %50 %56
// + %58 = OpBitwiseAnd %uint %48 %uint_28
// + %59 = OpINotEqual %bool %58 %uint_0
// + %20 = OpSelect %bool %59 %false %47
//   OpBranchConditional %20 %13 %14
//   %13 = OpLabel
//   %21 = OpLoad %uint %count
// - %24 = OpIAdd %uint %21 %int_1
// + %63 = OpLoad %uint %36
// + %64 = OpBitwiseAnd %uint %63 %uint_4
// + %65 = OpBitwiseXor %uint %21 %64
// + %66 = OpBitwiseAnd %uint %63 %uint_8
// + %68 = OpBitwiseOr %uint %66 %uint_1515870784
// + %69 = OpBitwiseXor %uint %uint_1515870785 %68
// + %70 = OpBitcast %int %69
// + %62 = OpIAdd %uint %65 %70
// + %71 = OpBitwiseAnd %uint %63 %uint_28
// + %24 = OpBitwiseXor %uint %62 %71
//   OpStore %count %24
//   OpBranch %15
//   %15 = OpLabel
//   %25 = OpLoad %uint %at
// - %26 = OpIAdd %uint %25 %int_1
// + %74 = OpLoad %uint %36
// + %75 = OpBitwiseAnd %uint %74 %uint_4
// + %76 = OpBitwiseXor %uint %25 %75
// + %77 = OpBitwiseAnd %uint %74 %uint_8
// + %78 = OpBitwiseOr %uint %77 %uint_1515870784
// + %79 = OpBitwiseXor %uint %uint_1515870785 %78
// + %80 = OpBitcast %int %79
// + %73 = OpIAdd %uint %76 %80
// + %81 = OpBitwiseAnd %uint %74 %uint_28
// + %26 = OpBitwiseXor %uint %73 %81
//   OpStore %at %26
//   OpBranch %12
