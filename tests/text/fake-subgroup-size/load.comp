//! values 1
//! fails-bare lavapipe
#version 450
#extension GL_KHR_shader_subgroup_basic : require
layout(binding = 0) buffer B { uint size; };
void main() { size = gl_SubgroupSize; }

// Changes
// + %uint_1 = OpConstant %uint 1
//
//   %main = OpFunction %void None %3
//   %5 = OpLabel
// - %14 = OpLoad %uint %gl_SubgroupSize
// + %17 = OpLoad %uint %gl_SubgroupSize
// + %19 = OpExtInst %uint %1 UMin %17 %uint_1
// + %14 = OpCopyObject %uint %19
//   %16 = OpAccessChain %_ptr_StorageBuffer_uint %_ %int_0
//   OpStore %16 %14
