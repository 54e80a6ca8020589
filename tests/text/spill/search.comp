// Each invocation leaves the loop at another turn, with what it has just loaded.
//! buffer 5 15 25 35 45 55 65 75
//! values _*8 5 15 25 35 45 55 65 75
//! fails-bare lavapipe-22
#version 450
layout(local_size_x = 8) in;
layout(binding = 0) buffer B { uint word[]; };
void main() {
    uint lane = gl_LocalInvocationIndex, i = 0, found;
    do found = word[i++]; while (found < 10 * lane);
    word[8 + lane] = found;
}

// Changes
// - OpEntryPoint GLCompute %main "main" %gl_LocalInvocationIndex
// + OpEntryPoint GLCompute %main "main" %gl_LocalInvocationIndex %gl_GlobalInvocationID
// + OpDecorate %gl_GlobalInvocationID BuiltIn GlobalInvocationId
// + %45 = OpConstantNull %uint
// + %_ptr_Private_uint = OpTypePointer Private %uint
// + %47 = OpVariable %_ptr_Private_uint Private %45
// + %_ptr_Input_v3uint = OpTypePointer Input %v3uint
// + %gl_GlobalInvocationID = OpVariable %_ptr_Input_v3uint Input
// + %uint_2 = OpConstant %uint 2
// + %_arr_uint_uint_2 = OpTypeArray %uint %uint_2
// + %59 = OpConstantNull %_arr_uint_uint_2
// + %_ptr_Function__arr_uint_uint_2 = OpTypePointer Function %_arr_uint_uint_2
// + %uint_3 = OpConstant %uint 3
// + %uint_4 = OpConstant %uint 4
//
//   %main = OpFunction %void None %3
//   %5 = OpLabel
// + %60 = OpVariable %_ptr_Function__arr_uint_uint_2 Function %59
//   %lane = OpVariable %_ptr_Function_uint Function
//   %i = OpVariable %_ptr_Function_uint Function
//   %found = OpVariable %_ptr_Function_uint Function
// + %50 = OpLoad %v3uint %gl_GlobalInvocationID
// + %51 = OpCompositeExtract %uint %50 0
// + %52 = OpCompositeExtract %uint %50 1
// + %53 = OpCompositeExtract %uint %50 2
// + %54 = OpIMul %uint %51 %51
// + %55 = OpIMul %uint %54 %54
// + %56 = OpIMul %uint %55 %55
// + OpStore %47 %56
//   %11 = OpLoad %uint %gl_LocalInvocationIndex
//   OpStore %lane %11
//
//   %29 = OpAccessChain %_ptr_StorageBuffer_uint %_ %int_0 %25
//   %30 = OpLoad %uint %29
// - OpStore %found %30
// + %62 = OpLoad %uint %47
// + %64 = OpShiftRightLogical %uint %62 %uint_3
// + %65 = OpBitwiseAnd %uint %64 %uint_1
// + %66 = OpAccessChain %_ptr_Function_uint %60 %65
// + OpStore %66 %30
//   OpBranch %17
//   %17 = OpLabel
// - %31 = OpLoad %uint %found
// + %67 = OpLoad %uint %47
// + %69 = OpShiftRightLogical %uint %67 %uint_4
// + %70 = OpBitwiseAnd %uint %69 %uint_1
// + %71 = OpAccessChain %_ptr_Function_uint %60 %70
// + %31 = OpLoad %uint %71
//   %33 = OpLoad %uint %lane
//   %34 = OpIMul %uint %uint_10 %33
//
//   %38 = OpLoad %uint %lane
//   %39 = OpIAdd %uint %uint_8 %38
// - %40 = OpLoad %uint %found
// + %72 = OpLoad %uint %47
// + %73 = OpShiftRightLogical %uint %72 %uint_4
// + %74 = OpBitwiseAnd %uint %73 %uint_1
// + %75 = OpAccessChain %_ptr_Function_uint %60 %74
// + %40 = OpLoad %uint %75
//   %41 = OpAccessChain %_ptr_StorageBuffer_uint %_ %int_0 %39
//   OpStore %41 %40
