// Only the product is veiled, and its constant is no longer in the code.
//! passes opaque=OpFMul
//! buffer 3.0 1.0
//! values 6.5
#version 450
layout(binding = 0) buffer B { float x, y; };
void main() { x = x * 2.5 - y; }

// Changes
// - OpEntryPoint GLCompute %main "main"
// + OpEntryPoint GLCompute %main "main" %gl_GlobalInvocationID
// + OpDecorate %gl_GlobalInvocationID BuiltIn GlobalInvocationId
// + %uint = OpTypeInt 32 0
// + %23 = OpConstantNull %uint
// + %_ptr_Private_uint = OpTypePointer Private %uint
// + %25 = OpVariable %_ptr_Private_uint Private %23
// + %v3uint = OpTypeVector %uint 3
// + %_ptr_Input_v3uint = OpTypePointer Input %v3uint
// + %gl_GlobalInvocationID = OpVariable %_ptr_Input_v3uint Input
// + %uint_4 = OpConstant %uint 4
// + %uint_8 = OpConstant %uint 8
// + %uint_444226112 = OpConstant %uint 444226112
// + %uint_1515870784 = OpConstant %uint 1515870784
// + %uint_28 = OpConstant %uint 28
//
//   %main = OpFunction %void None %3
//   %5 = OpLabel
// + %29 = OpLoad %v3uint %gl_GlobalInvocationID
// + %30 = OpCompositeExtract %uint %29 0
// + %31 = OpCompositeExtract %uint %29 1
// + %32 = OpCompositeExtract %uint %29 2
// + %33 = OpIMul %uint %30 %30
// + %34 = OpIMul %uint %33 %33
// + %35 = OpIMul %uint %34 %34
// + OpStore %25 %35
//   %13 = OpAccessChain %_ptr_StorageBuffer_float %_ %int_0
//   %14 = OpLoad %float %13
// - %16 = OpFMul %float %14 %float_2_5
// + %37 = OpLoad %uint %25
// + %39 = OpBitwiseAnd %uint %37 %uint_4
// + %40 = OpBitcast %uint %14
// + %41 = OpBitwiseXor %uint %40 %39
// + %42 = OpBitcast %float %41
// + %44 = OpBitwiseAnd %uint %37 %uint_8
// + %47 = OpBitwiseOr %uint %44 %uint_1515870784
// + %48 = OpBitwiseXor %uint %uint_444226112 %47
// + %49 = OpBitcast %float %48
// + %36 = OpFMul %float %42 %49
// + %51 = OpBitwiseAnd %uint %37 %uint_28
// + %52 = OpBitcast %uint %36
// + %53 = OpBitwiseXor %uint %52 %51
// + %16 = OpBitcast %float %53
//   %18 = OpAccessChain %_ptr_StorageBuffer_float %_ %int_1
//   %19 = OpLoad %float %18
