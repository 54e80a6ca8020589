#version 450
// Each index lies past its array: in a later member, or past the block in the buffer.
//! buffer 1 2
//! values 111 311 211
layout(binding = 0) buffer B { uint words[]; };
struct Inner { uvec4 b[1]; };
layout(set = 1, binding = 0) uniform U { uvec4 a[1]; Inner inner; } uniforms[4];
void main() {
    uint one = words[0], two = words[1];
    words[0] = uniforms[1].a[one].x;
    words[1] = uniforms[1].inner.b[two].y;
    words[2] = uniforms[1].a[two].x;
}

// Changes
// + OpDecorate %_arr_v4uint_uint_4096 ArrayStride 16
// + OpDecorate %_struct_49 Block
// + OpMemberDecorate %_struct_49 0 Offset 0
// + OpDecorate %52 Binding 0
// + OpDecorate %52 DescriptorSet 1
// + OpDecorate %_arr_v4uint_uint_4095 ArrayStride 16
// + OpDecorate %_struct_55 Block
// + OpMemberDecorate %_struct_55 0 Offset 16
// + OpDecorate %58 Binding 0
// + OpDecorate %58 DescriptorSet 1
// + %uint_4096 = OpConstant %uint 4096
// + %_arr_v4uint_uint_4096 = OpTypeArray %v4uint %uint_4096
// + %_struct_49 = OpTypeStruct %_arr_v4uint_uint_4096
// + %_arr__struct_49_uint_4 = OpTypeArray %_struct_49 %uint_4
// + %_ptr_Uniform__arr__struct_49_uint_4 = OpTypePointer Uniform %_arr__struct_49_uint_4
// + %52 = OpVariable %_ptr_Uniform__arr__struct_49_uint_4 Uniform
// + %uint_4095 = OpConstant %uint 4095
// + %_arr_v4uint_uint_4095 = OpTypeArray %v4uint %uint_4095
// + %_struct_55 = OpTypeStruct %_arr_v4uint_uint_4095
// + %_arr__struct_55_uint_4 = OpTypeArray %_struct_55 %uint_4
// + %_ptr_Uniform__arr__struct_55_uint_4 = OpTypePointer Uniform %_arr__struct_55_uint_4
// + %58 = OpVariable %_ptr_Uniform__arr__struct_55_uint_4 Uniform
//
//   OpStore %two %21
//   %32 = OpLoad %uint %one
// - %35 = OpAccessChain %_ptr_Uniform_uint %uniforms %int_1 %int_0 %32 %uint_0
// + %35 = OpAccessChain %_ptr_Uniform_uint %52 %int_1 %uint_0 %32 %uint_0
//   %36 = OpLoad %uint %35
//   %37 = OpAccessChain %_ptr_StorageBuffer_uint %_ %int_0 %int_0
//   OpStore %37 %36
//   %38 = OpLoad %uint %two
// - %39 = OpAccessChain %_ptr_Uniform_uint %uniforms %int_1 %int_1 %int_0 %38 %uint_1
// + %39 = OpAccessChain %_ptr_Uniform_uint %58 %int_1 %uint_0 %38 %uint_1
//   %40 = OpLoad %uint %39
//   %41 = OpAccessChain %_ptr_StorageBuffer_uint %_ %int_0 %int_1
//   OpStore %41 %40
//   %43 = OpLoad %uint %two
// - %44 = OpAccessChain %_ptr_Uniform_uint %uniforms %int_1 %int_0 %43 %uint_0
// + %44 = OpAccessChain %_ptr_Uniform_uint %52 %int_1 %uint_0 %43 %uint_0
//   %45 = OpLoad %uint %44
//   %46 = OpAccessChain %_ptr_StorageBuffer_uint %_ %int_0 %int_2
