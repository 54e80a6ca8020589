#version 450
// The alias keeps a matrix's layout. An index that is plainly inside stays.
//! buffer 0
//! values 110 10
layout(binding = 0) buffer B { uint words[]; };
layout(set = 1, binding = 0, row_major) uniform U { mat2 m[2]; } uniforms[4];
void main() {
    words[0] = floatBitsToUint(uniforms[0].m[words[0]][0][1]);
    words[1] = floatBitsToUint(uniforms[0].m[0][1][0]);
}

// Changes
// + OpDecorate %_arr_mat2v2float_uint_2048 ArrayStride 32
// + OpDecorate %_struct_40 Block
// + OpMemberDecorate %_struct_40 0 Offset 0
// + OpMemberDecorate %_struct_40 0 MatrixStride 16
// + OpMemberDecorate %_struct_40 0 RowMajor
// + OpDecorate %43 Binding 0
// + OpDecorate %43 DescriptorSet 1
// + %uint_2048 = OpConstant %uint 2048
// + %_arr_mat2v2float_uint_2048 = OpTypeArray %mat2v2float %uint_2048
// + %_struct_40 = OpTypeStruct %_arr_mat2v2float_uint_2048
// + %_arr__struct_40_uint_4 = OpTypeArray %_struct_40 %uint_4
// + %_ptr_Uniform__arr__struct_40_uint_4 = OpTypePointer Uniform %_arr__struct_40_uint_4
// + %43 = OpVariable %_ptr_Uniform__arr__struct_40_uint_4 Uniform
//
//   %24 = OpAccessChain %_ptr_StorageBuffer_uint %_ %int_0 %int_0
//   %25 = OpLoad %uint %24
// - %28 = OpAccessChain %_ptr_Uniform_float %uniforms %int_0 %int_0 %25 %int_0 %uint_1
// + %28 = OpAccessChain %_ptr_Uniform_float %43 %int_0 %uint_0 %25 %int_0 %uint_1
//   %29 = OpLoad %float %28
//   %30 = OpBitcast %uint %29
