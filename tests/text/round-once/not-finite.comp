// A NaN whose payload is all in the low word stays a NaN, and infinity stays infinite.
//! buffer 1 0x7ff00000 0 0xfff00000
//! values _*4 NaN -inf
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(binding = 0) buffer B { dvec2 x; vec2 result; };
void main() { result = vec2(f16vec2(x)); }

// Changes
// + %uint = OpTypeInt 32 0
// + %v2uint = OpTypeVector %uint 2
// + %uint_1 = OpConstant %uint 1
// + %38 = OpConstantComposite %v2uint %uint_1 %uint_1
// + %uint_0 = OpConstant %uint 0
// + %41 = OpConstantComposite %v2uint %uint_0 %uint_0
//
//   %17 = OpAccessChain %_ptr_StorageBuffer_v2double %_ %int_0
//   %18 = OpLoad %v2double %17
// - %21 = OpFConvert %v2half %18
// + %25 = OpCompositeExtract %double %18 0
// + %28 = OpBitcast %v2uint %25
// + %29 = OpCompositeExtract %double %18 1
// + %30 = OpBitcast %v2uint %29
// + %31 = OpCompositeExtract %uint %28 0
// + %32 = OpCompositeExtract %uint %30 0
// + %33 = OpCompositeConstruct %v2uint %31 %32
// + %34 = OpCompositeExtract %uint %28 1
// + %35 = OpCompositeExtract %uint %30 1
// + %36 = OpCompositeConstruct %v2uint %34 %35
// + %39 = OpExtInst %v2uint %1 UMin %33 %38
// + %42 = OpBitwiseOr %v2uint %36 %39
// + %43 = OpCompositeExtract %uint %41 0
// + %44 = OpCompositeExtract %uint %42 0
// + %45 = OpCompositeConstruct %v2uint %43 %44
// + %46 = OpBitcast %double %45
// + %47 = OpCompositeExtract %uint %41 1
// + %48 = OpCompositeExtract %uint %42 1
// + %49 = OpCompositeConstruct %v2uint %47 %48
// + %50 = OpBitcast %double %49
// + %51 = OpCompositeConstruct %v2double %46 %50
// + %21 = OpFConvert %v2half %51
//   %22 = OpFConvert %v2float %21
//   %24 = OpAccessChain %_ptr_StorageBuffer_v2float %_ %int_1
