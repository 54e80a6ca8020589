// An index varies through a call, a loop's trip count, or a branch.
//! spirv 1.5
//! values 30 32 33 34
//! fails-bare
//! not-on lavapipe-22
#version 450
layout(local_size_x = 4) in;
layout(binding = 0) buffer B { uint words[]; };
layout(set = 1, binding = 0) uniform U { uint number; } uniforms[4];
layout(set = 1, binding = 6) buffer S { uint number; } storages[3];
uint read(uint index) { return uniforms[index].number; }
void main() {
    uint i = gl_LocalInvocationIndex, counted = 0, chosen = 0;
    while (counted < i) counted++;
    if (i > 0) chosen = 1;
    words[i] = read(counted) + storages[chosen].number;
}

// Changes
// + OpCapability ShaderNonUniform
// + OpCapability UniformBufferArrayNonUniformIndexing
// + OpCapability StorageBufferArrayNonUniformIndexing
// + OpDecorate %21 NonUniform
// + OpDecorate %64 NonUniform
// + OpDecorate %70 NonUniform
// + OpDecorate %71 NonUniform
//
//   %56 = OpFunctionCall %uint %read_u1_ %param
//   %62 = OpLoad %uint %chosen
// - %64 = OpAccessChain %_ptr_StorageBuffer_uint %storages %62 %int_0
// + %70 = OpCopyObject %uint %62
// + %64 = OpAccessChain %_ptr_StorageBuffer_uint %storages %70 %int_0
//   %65 = OpLoad %uint %64
//   %66 = OpIAdd %uint %56 %65
//
//   %11 = OpLabel
//   %17 = OpLoad %uint %index
// - %21 = OpAccessChain %_ptr_Uniform_uint %uniforms %17 %int_0
// + %71 = OpCopyObject %uint %17
// + %21 = OpAccessChain %_ptr_Uniform_uint %uniforms %71 %int_0
//   %22 = OpLoad %uint %21
//   OpReturnValue %22
