// A scalar function with a helper, a loop and a table serves a signed vector, lane by lane.
//! buffer 3 4
//! values 8 9
//! fails-bare lavapipe
#version 450
layout(binding = 0) buffer B { ivec2 pair; };
void main() { pair = bitfieldReverse(pair); }

// Changes
// + %uint = OpTypeInt 32 0
// + %_ptr_Function_uint = OpTypePointer Function %uint
// + %41 = OpTypeFunction %uint %_ptr_Function_uint
// + %uint_4 = OpConstant %uint 4
// + %_arr_uint_uint_4 = OpTypeArray %uint %uint_4
// + %_ptr_Function__arr_uint_uint_4 = OpTypePointer Function %_arr_uint_uint_4
// + %uint_0 = OpConstant %uint 0
// + %bool = OpTypeBool
// + %uint_3 = OpConstant %uint 3
// + %uint_1 = OpConstant %uint 1
// + %49 = OpConstantComposite %_arr_uint_uint_4 %uint_3 %uint_1 %uint_4 %uint_1
// + %int_1 = OpConstant %int 1
// + %57 = OpTypeFunction %uint %uint
// + %v2uint = OpTypeVector %uint 2
//
//   %13 = OpAccessChain %_ptr_StorageBuffer_v2int %_ %int_0
//   %14 = OpLoad %v2int %13
// - %15 = OpBitReverse %v2int %14
// + %63 = OpCompositeExtract %int %14 0
// + %64 = OpBitcast %uint %63
// + %65 = OpFunctionCall %uint %58 %64
// + %66 = OpCompositeExtract %int %14 1
// + %67 = OpBitcast %uint %66
// + %68 = OpFunctionCall %uint %58 %67
// + %70 = OpCompositeConstruct %v2uint %65 %68
// + %15 = OpBitcast %v2int %70
//   %16 = OpAccessChain %_ptr_StorageBuffer_v2int %_ %int_0
//   OpStore %16 %15
//   OpReturn
//   OpFunctionEnd
// + %17 = OpFunction %uint None %41
// + %18 = OpFunctionParameter %_ptr_Function_uint
// + %19 = OpLabel
// + %20 = OpVariable %_ptr_Function_uint Function
// + %21 = OpVariable %_ptr_Function_uint Function
// + %22 = OpVariable %_ptr_Function__arr_uint_uint_4 Function
// + OpStore %20 %uint_0
// + OpStore %21 %uint_0
// + OpBranch %23
// + %23 = OpLabel
// + OpLoopMerge %37 %34 None
// + OpBranch %24
// + %24 = OpLabel
// + %25 = OpLoad %uint %21
// + %26 = OpLoad %uint %18
// + %27 = OpULessThan %bool %25 %26
// + OpBranchConditional %27 %28 %37
// + %28 = OpLabel
// + %29 = OpLoad %uint %21
// + OpStore %22 %49
// + %30 = OpAccessChain %_ptr_Function_uint %22 %29
// + %31 = OpLoad %uint %30
// + %32 = OpLoad %uint %20
// + %33 = OpIAdd %uint %32 %31
// + OpStore %20 %33
// + OpBranch %34
// + %34 = OpLabel
// + %35 = OpLoad %uint %21
// + %36 = OpIAdd %uint %35 %int_1
// + OpStore %21 %36
// + OpBranch %23
// + %37 = OpLabel
// + %38 = OpLoad %uint %20
// + OpReturnValue %38
// + OpFunctionEnd
// + %51 = OpFunction %uint None %41
// + %52 = OpFunctionParameter %_ptr_Function_uint
// + %53 = OpLabel
// + %54 = OpVariable %_ptr_Function_uint Function
// + %55 = OpLoad %uint %52
// + OpStore %54 %55
// + %56 = OpFunctionCall %uint %17 %54
// + OpReturnValue %56
// + OpFunctionEnd
// + %58 = OpFunction %uint None %57
// + %59 = OpFunctionParameter %uint
// + %60 = OpLabel
// + %61 = OpVariable %_ptr_Function_uint Function
// + OpStore %61 %59
// + %62 = OpFunctionCall %uint %51 %61
// + OpReturnValue %62
// + OpFunctionEnd
