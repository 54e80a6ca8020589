//! passes clamp-descriptors=2
//! buffer 3
//! values 11 11
//! fails-bare lavapipe
#version 450
layout(binding = 0) buffer B { uint words[]; };
layout(set = 1, binding = 0) uniform U { uint number; } uniforms[4];
void main() {
    words[0] = uniforms[words[0]].number;
    words[1] = uniforms[2].number + uniforms[0].number - 10;
}

// Changes
// + %uint_1 = OpConstant %uint 1
//
//   %19 = OpAccessChain %_ptr_StorageBuffer_uint %_ %int_0 %int_0
//   %20 = OpLoad %uint %19
// - %22 = OpAccessChain %_ptr_Uniform_uint %uniforms %20 %int_0
// + %36 = OpExtInst %uint %1 UMin %20 %uint_1
// + %22 = OpAccessChain %_ptr_Uniform_uint %uniforms %36 %int_0
//   %23 = OpLoad %uint %22
//   %24 = OpAccessChain %_ptr_StorageBuffer_uint %_ %int_0 %int_0
//   OpStore %24 %23
// - %27 = OpAccessChain %_ptr_Uniform_uint %uniforms %int_2 %int_0
// + %37 = OpExtInst %int %1 UMin %int_2 %int_1
// + %27 = OpAccessChain %_ptr_Uniform_uint %uniforms %37 %int_0
//   %28 = OpLoad %uint %27
//   %29 = OpAccessChain %_ptr_Uniform_uint %uniforms %int_0 %int_0
