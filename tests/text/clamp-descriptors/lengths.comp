// One array says its length. For the other, the layout has 3.
//! buffer 5
//! values 13 22
//! fails-bare
//! not-on lavapipe-22
#version 450
#extension GL_EXT_nonuniform_qualifier : require
layout(binding = 0) buffer B { uint words[]; };
layout(set = 1, binding = 0) uniform U { uint number; } uniforms[4];
layout(set = 1, binding = 6) buffer S { uint number; } storages[];
void main() {
    uint far = words[0];
    words[0] = uniforms[far].number;
    words[1] = storages[nonuniformEXT(far)].number;
}

// Changes
// + OpDecorate %41 NonUniform
// + %uint_3 = OpConstant %uint 3
// + %uint_2 = OpConstant %uint 2
//
//   OpStore %far %17
//   %23 = OpLoad %uint %far
// - %25 = OpAccessChain %_ptr_Uniform_uint %uniforms %23 %int_0
// + %39 = OpExtInst %uint %1 UMin %23 %uint_3
// + %25 = OpAccessChain %_ptr_Uniform_uint %uniforms %39 %int_0
//   %26 = OpLoad %uint %25
//   %27 = OpAccessChain %_ptr_StorageBuffer_uint %_ %int_0 %int_0
//
//   %33 = OpLoad %uint %far
//   %34 = OpCopyObject %uint %33
// - %35 = OpAccessChain %_ptr_StorageBuffer_uint %storages %34 %int_0
// + %41 = OpExtInst %uint %1 UMin %34 %uint_2
// + %35 = OpAccessChain %_ptr_StorageBuffer_uint %storages %41 %int_0
//   %36 = OpLoad %uint %35
//   %37 = OpAccessChain %_ptr_StorageBuffer_uint %_ %int_0 %int_1
