// No layout has these bindings, as where a pipeline maps them to a descriptor heap.
//! partly 1 of its descriptor indices have no bound
#version 450
#extension GL_EXT_nonuniform_qualifier : require
layout(set = 2, binding = 0) buffer Open { uint x; } open[];
layout(set = 2, binding = 1) buffer Closed { uint x; } closed[4];
void main() { closed[open[gl_WorkGroupID.x].x].x = open[9].x; }

// Changes
// + %uint_3 = OpConstant %uint 3
//
//   %29 = OpAccessChain %_ptr_StorageBuffer_uint %open %int_9 %int_0
//   %30 = OpLoad %uint %29
// - %31 = OpAccessChain %_ptr_StorageBuffer_uint %closed %27 %int_0
// + %33 = OpExtInst %uint %1 UMin %27 %uint_3
// + %31 = OpAccessChain %_ptr_StorageBuffer_uint %closed %33 %int_0
//   OpStore %31 %30
//   OpReturn
