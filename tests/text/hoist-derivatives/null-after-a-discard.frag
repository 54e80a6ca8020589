// Only the pixels that are discarded would follow the null pointer, and no exact pass lets them.
// Lavapipe 25.0 does so by itself.
//! passes all
//! not-on lavapipe-25
//! buffer 0 0
//! pixels 1 -1 1 -1 1 -1 1 -1
#version 450
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
layout(buffer_reference) buffer Far { float far; };
layout(binding = 0) buffer B { uvec2 null; };
layout(location = 0) out float pixel;
void main() {
    pixel = dFdx(gl_FragCoord.x);
    if (int(gl_FragCoord.x) % 2 == 1) discard;
    if (int(gl_FragCoord.x) % 4 == 3) pixel = Far(null + 4 * uvec2(gl_FragCoord.xy)).far;
}

// Changes
// - OpEntryPoint Fragment %main "main" %pixel %gl_FragCoord
// - OpExecutionMode %main OriginUpperLeft
// - OpSource GLSL 450
// - OpSourceExtension "GL_EXT_buffer_reference"
// - OpSourceExtension "GL_EXT_buffer_reference_uvec2"
// - OpName %main "main"
// - OpName %pixel "pixel"
// - OpName %gl_FragCoord "gl_FragCoord"
// - OpName %B "B"
// - OpMemberName %B 0 "null"
// - OpName %_ ""
// - OpName %Far "Far"
// - OpMemberName %Far 0 "far"
// - OpDecorate %pixel Location 0
// + OpEntryPoint Fragment %4 "main" %8 %gl_FragCoord
// + OpExecutionMode %4 OriginUpperLeft
// + OpDecorate %8 Location 0
// - OpDecorate %B Block
// - OpMemberDecorate %B 0 Offset 0
// - OpDecorate %_ Binding 0
// - OpDecorate %_ DescriptorSet 0
// - OpDecorate %Far Block
// - OpMemberDecorate %Far 0 Offset 0
// + OpDecorate %_struct_40 Block
// + OpMemberDecorate %_struct_40 0 Offset 0
// + OpDecorate %42 Binding 0
// + OpDecorate %42 DescriptorSet 0
// + OpDecorate %_struct_56 Block
// + OpMemberDecorate %_struct_56 0 Offset 0
// + OpDecorate %42 Coherent
// + OpMemberDecorate %_struct_56 0 Coherent
// - %pixel = OpVariable %_ptr_Output_float Output
// + %61 = OpConstantNull %float
// + %8 = OpVariable %_ptr_Output_float Output %61
// - %B = OpTypeStruct %v2uint
// - %_ptr_StorageBuffer_B = OpTypePointer StorageBuffer %B
// - %_ = OpVariable %_ptr_StorageBuffer_B StorageBuffer
// + %_struct_40 = OpTypeStruct %v2uint
// + %_ptr_StorageBuffer__struct_40 = OpTypePointer StorageBuffer %_struct_40
// + %42 = OpVariable %_ptr_StorageBuffer__struct_40 StorageBuffer
// - OpTypeForwardPointer %_ptr_PhysicalStorageBuffer_Far PhysicalStorageBuffer
// - %Far = OpTypeStruct %float
// - %_ptr_PhysicalStorageBuffer_Far = OpTypePointer PhysicalStorageBuffer %Far
// + OpTypeForwardPointer %_ptr_PhysicalStorageBuffer__struct_56 PhysicalStorageBuffer
// + %_struct_56 = OpTypeStruct %float
// + %_ptr_PhysicalStorageBuffer__struct_56 = OpTypePointer PhysicalStorageBuffer %_struct_56
// + %float_n2_14748365e_09 = OpConstant %float -2.14748365e+09
// + %float_2_14748365e_09 = OpConstant %float 2.14748365e+09
// + %float_0 = OpConstant %float 0
// + %int_n2147483648 = OpConstant %int -2147483648
// + %int_2147483647 = OpConstant %int 2147483647
// + %87 = OpConstantComposite %v2float %float_0 %float_0
// + %v2bool = OpTypeVector %bool 2
// + %float_4_2949673e_09 = OpConstant %float 4.2949673e+09
// + %91 = OpConstantComposite %v2float %float_4_2949673e_09 %float_4_2949673e_09
// + %uint_4294967295 = OpConstant %uint 4294967295
// + %98 = OpConstantComposite %v2uint %uint_4294967295 %uint_4294967295
//
// - %main = OpFunction %void None %3
// + %4 = OpFunction %void None %3
//   %5 = OpLabel
//   %15 = OpAccessChain %_ptr_Input_float %gl_FragCoord %uint_0
//   %16 = OpLoad %float %15
//   %17 = OpDPdx %float %16
// - OpStore %pixel %17
// + OpStore %8 %17
//   %18 = OpAccessChain %_ptr_Input_float %gl_FragCoord %uint_0
//   %19 = OpLoad %float %18
// - %21 = OpConvertFToS %int %19
// - %23 = OpSMod %int %21 %int_2
// + %65 = OpFOrdGreaterThan %bool %19 %float_n2_14748365e_09
// + %67 = OpFOrdLessThan %bool %19 %float_2_14748365e_09
// + %68 = OpLogicalAnd %bool %65 %67
// + %70 = OpSelect %float %68 %19 %float_0
// + %71 = OpConvertFToS %int %70
// + %72 = OpFOrdLessThanEqual %bool %19 %float_n2_14748365e_09
// + %74 = OpSelect %int %72 %int_n2147483648 %71
// + %75 = OpFOrdGreaterThanEqual %bool %19 %float_2_14748365e_09
// + %21 = OpSelect %int %75 %int_2147483647 %74
// + %23 = OpBitwiseAnd %int %21 %int_1
//   %26 = OpIEqual %bool %23 %int_1
//   OpSelectionMerge %28 None
//
//   %30 = OpAccessChain %_ptr_Input_float %gl_FragCoord %uint_0
//   %31 = OpLoad %float %30
// - %32 = OpConvertFToS %int %31
// - %34 = OpSMod %int %32 %int_4
// + %78 = OpFOrdGreaterThan %bool %31 %float_n2_14748365e_09
// + %79 = OpFOrdLessThan %bool %31 %float_2_14748365e_09
// + %80 = OpLogicalAnd %bool %78 %79
// + %81 = OpSelect %float %80 %31 %float_0
// + %82 = OpConvertFToS %int %81
// + %83 = OpFOrdLessThanEqual %bool %31 %float_n2_14748365e_09
// + %84 = OpSelect %int %83 %int_n2147483648 %82
// + %85 = OpFOrdGreaterThanEqual %bool %31 %float_2_14748365e_09
// + %32 = OpSelect %int %85 %int_2147483647 %84
// + %34 = OpBitwiseAnd %int %32 %int_3
//   %36 = OpIEqual %bool %34 %int_3
//   OpSelectionMerge %38 None
//   OpBranchConditional %36 %37 %38
//   %37 = OpLabel
// - %45 = OpAccessChain %_ptr_StorageBuffer_v2uint %_ %int_0
// + %45 = OpAccessChain %_ptr_StorageBuffer_v2uint %42 %int_0
//   %46 = OpLoad %v2uint %45
//   %49 = OpLoad %v4float %gl_FragCoord
//   %50 = OpVectorShuffle %v2float %49 %49 0 1
// - %51 = OpConvertFToU %v2uint %50
// + %89 = OpFOrdGreaterThan %v2bool %50 %87
// + %92 = OpFOrdLessThan %v2bool %50 %91
// + %93 = OpLogicalAnd %v2bool %89 %92
// + %94 = OpSelect %v2float %93 %50 %87
// + %95 = OpConvertFToU %v2uint %94
// + %96 = OpFOrdGreaterThanEqual %v2bool %50 %91
// + %51 = OpSelect %v2uint %96 %98 %95
//   %52 = OpCompositeConstruct %v2uint %uint_4 %uint_4
//   %53 = OpIMul %v2uint %52 %51
//   %54 = OpIAdd %v2uint %46 %53
// - %57 = OpBitcast %_ptr_PhysicalStorageBuffer_Far %54
// + %57 = OpBitcast %_ptr_PhysicalStorageBuffer__struct_56 %54
//   %59 = OpAccessChain %_ptr_PhysicalStorageBuffer_float %57 %int_0
//   %60 = OpLoad %float %59 Aligned 16
// - OpStore %pixel %60
// + OpStore %8 %60
//   OpBranch %38
//   %38 = OpLabel
