// The value leaves its loop in a struct, and its function with that.
//! buffer 5 15 25 35 45 55 65 75
//! values _*8 5 15 25 35 45 55 65 75
//! fails-bare lavapipe-22
#version 460
layout(local_size_x = 8) in;
layout(binding = 0) buffer B { uint word[]; };
struct Find { uint entry, next; };
Find search(uint goal) {
    Find find = Find(0, 0);
    do find.entry = word[find.next++]; while (find.entry < goal);
    return find;
}
void main() { word[8 + gl_LocalInvocationIndex] = search(10 * gl_LocalInvocationIndex).entry; }

// Changes
// - OpEntryPoint GLCompute %main "main" %gl_LocalInvocationIndex
// + OpEntryPoint GLCompute %main "main" %gl_LocalInvocationIndex %gl_GlobalInvocationID
// + OpDecorate %gl_GlobalInvocationID BuiltIn GlobalInvocationId
// + %58 = OpConstantNull %uint
// + %_ptr_Private_uint = OpTypePointer Private %uint
// + %60 = OpVariable %_ptr_Private_uint Private %58
// + %_ptr_Input_v3uint = OpTypePointer Input %v3uint
// + %gl_GlobalInvocationID = OpVariable %_ptr_Input_v3uint Input
// + %uint_2 = OpConstant %uint 2
// + %_arr_Find_uint_2 = OpTypeArray %Find %uint_2
// + %72 = OpConstantNull %_arr_Find_uint_2
// + %_ptr_Function__arr_Find_uint_2 = OpTypePointer Function %_arr_Find_uint_2
// + %uint_3 = OpConstant %uint 3
// + %uint_4 = OpConstant %uint 4
//
//   %5 = OpLabel
//   %param = OpVariable %_ptr_Function_uint Function
// + %63 = OpLoad %v3uint %gl_GlobalInvocationID
// + %64 = OpCompositeExtract %uint %63 0
// + %65 = OpCompositeExtract %uint %63 1
// + %66 = OpCompositeExtract %uint %63 2
// + %67 = OpIMul %uint %64 %64
// + %68 = OpIMul %uint %67 %67
// + %69 = OpIMul %uint %68 %68
// + OpStore %60 %69
//   %46 = OpLoad %uint %gl_LocalInvocationIndex
//   %47 = OpIAdd %uint %uint_8 %46
//
//   %goal = OpFunctionParameter %_ptr_Function_uint
//   %12 = OpLabel
// + %73 = OpVariable %_ptr_Function__arr_Find_uint_2 Function %72
//   %find = OpVariable %_ptr_Function_Find Function
// - OpStore %find %16
// + %75 = OpLoad %uint %60
// + %77 = OpShiftRightLogical %uint %75 %uint_3
// + %78 = OpBitwiseAnd %uint %77 %uint_1
// + %79 = OpAccessChain %_ptr_Function_Find %73 %78
// + OpStore %79 %16
//   OpBranch %17
//   %17 = OpLabel
//
//   OpBranch %18
//   %18 = OpLabel
// - %28 = OpAccessChain %_ptr_Function_uint %find %int_1
// + %80 = OpLoad %uint %60
// + %81 = OpShiftRightLogical %uint %80 %uint_3
// + %82 = OpBitwiseAnd %uint %81 %uint_1
// + %83 = OpAccessChain %_ptr_Function_Find %73 %82
// + %28 = OpAccessChain %_ptr_Function_uint %83 %int_1
//   %29 = OpLoad %uint %28
//   %30 = OpIAdd %uint %29 %int_1
//
//   %32 = OpAccessChain %_ptr_StorageBuffer_uint %_ %int_0 %29
//   %33 = OpLoad %uint %32
// - %34 = OpAccessChain %_ptr_Function_uint %find %int_0
// + %84 = OpLoad %uint %60
// + %85 = OpShiftRightLogical %uint %84 %uint_3
// + %86 = OpBitwiseAnd %uint %85 %uint_1
// + %87 = OpAccessChain %_ptr_Function_Find %73 %86
// + %34 = OpAccessChain %_ptr_Function_uint %87 %int_0
//   OpStore %34 %33
//   OpBranch %20
//   %20 = OpLabel
// - %35 = OpAccessChain %_ptr_Function_uint %find %int_0
// + %88 = OpLoad %uint %60
// + %89 = OpShiftRightLogical %uint %88 %uint_3
// + %90 = OpBitwiseAnd %uint %89 %uint_1
// + %91 = OpAccessChain %_ptr_Function_Find %73 %90
// + %35 = OpAccessChain %_ptr_Function_uint %91 %int_0
//   %36 = OpLoad %uint %35
//   %37 = OpLoad %uint %goal
//
//   OpBranchConditional %39 %17 %19
//   %19 = OpLabel
// - %40 = OpLoad %Find %find
// + %92 = OpLoad %uint %60
// + %94 = OpShiftRightLogical %uint %92 %uint_4
// + %95 = OpBitwiseAnd %uint %94 %uint_1
// + %96 = OpAccessChain %_ptr_Function_Find %73 %95
// + %40 = OpLoad %Find %96
//   OpReturnValue %40
//   OpFunctionEnd
