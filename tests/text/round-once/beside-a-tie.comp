// 1 + 2^-11 + 2^-52 lies just above a tie. Then its negative, and one just below the next tie.
//! buffer 1 0x3ff00200 1 0xbff00200 -1 0x3ff005ff
//! values _*6 0xbc013c01 0x3c01
//! fails-bare lavapipe-22
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_spirv_intrinsics : require
spirv_execution_mode(extensions = ["SPV_KHR_float_controls"], capabilities = [4467], 4462, 16); // RoundingModeRTE
layout(binding = 0) buffer B { dvec2 pair; double single; uint halves[2]; };
void main() {
    halves[0] = packFloat2x16(f16vec2(pair));
    halves[1] = packFloat2x16(f16vec2(float16_t(single), 0));
}

// Changes
// + %v2uint = OpTypeVector %uint 2
// + %uint_1 = OpConstant %uint 1
// + %47 = OpConstantComposite %v2uint %uint_1 %uint_1
// + %uint_0 = OpConstant %uint 0
// + %50 = OpConstantComposite %v2uint %uint_0 %uint_0
//
//   %18 = OpAccessChain %_ptr_StorageBuffer_v2double %_ %int_0
//   %19 = OpLoad %v2double %18
// - %22 = OpFConvert %v2half %19
// + %35 = OpCompositeExtract %double %19 0
// + %37 = OpBitcast %v2uint %35
// + %38 = OpCompositeExtract %double %19 1
// + %39 = OpBitcast %v2uint %38
// + %40 = OpCompositeExtract %uint %37 0
// + %41 = OpCompositeExtract %uint %39 0
// + %42 = OpCompositeConstruct %v2uint %40 %41
// + %43 = OpCompositeExtract %uint %37 1
// + %44 = OpCompositeExtract %uint %39 1
// + %45 = OpCompositeConstruct %v2uint %43 %44
// + %48 = OpExtInst %v2uint %1 UMin %42 %47
// + %51 = OpBitwiseOr %v2uint %45 %48
// + %52 = OpCompositeExtract %uint %50 0
// + %53 = OpCompositeExtract %uint %51 0
// + %54 = OpCompositeConstruct %v2uint %52 %53
// + %55 = OpBitcast %double %54
// + %56 = OpCompositeExtract %uint %50 1
// + %57 = OpCompositeExtract %uint %51 1
// + %58 = OpCompositeConstruct %v2uint %56 %57
// + %59 = OpBitcast %double %58
// + %60 = OpCompositeConstruct %v2double %55 %59
// + %22 = OpFConvert %v2half %60
//   %23 = OpBitcast %uint %22
//   %25 = OpAccessChain %_ptr_StorageBuffer_uint %_ %int_2 %int_0
//
//   %28 = OpAccessChain %_ptr_StorageBuffer_double %_ %int_1
//   %29 = OpLoad %double %28
// - %30 = OpFConvert %half %29
// + %61 = OpBitcast %v2uint %29
// + %62 = OpCompositeExtract %uint %61 0
// + %63 = OpCompositeExtract %uint %61 1
// + %64 = OpExtInst %uint %1 UMin %62 %uint_1
// + %65 = OpBitwiseOr %uint %63 %64
// + %66 = OpCompositeConstruct %v2uint %uint_0 %65
// + %67 = OpBitcast %double %66
// + %30 = OpFConvert %half %67
//   %32 = OpCompositeConstruct %v2half %30 %half_0x0p_0
//   %33 = OpBitcast %uint %32
