// A store, atomics and a load. The barriers make them available and visible.
//! spirv 1.5
//! values 32*32
//! fails-bare lavapipe-25 lavapipe-26
#version 450
#pragma use_vulkan_memory_model
#extension GL_KHR_memory_scope_semantics : require
layout(local_size_x = 32) in;
layout(binding = 0) buffer B { uint words[]; };
shared uint count;
void main() {
    if (gl_LocalInvocationIndex == 31) count = 0;
    atomicAdd(count, 1, gl_ScopeWorkgroup, 0, 0);
    words[gl_LocalInvocationIndex] = count;
}

// Changes
// + %uint_24840 = OpConstant %uint 24840
//
//   OpBranch %14
//   %14 = OpLabel
// + OpControlBarrier %uint_2 %uint_2 %uint_24840
//   %24 = OpAtomicIAdd %uint %count %int_2 %uint_0 %uint_1
//   %29 = OpLoad %uint %gl_LocalInvocationIndex
// + OpControlBarrier %uint_2 %uint_2 %uint_24840
//   %30 = OpLoad %uint %count MakePointerVisible|NonPrivatePointer %uint_2
//   %32 = OpAccessChain %_ptr_StorageBuffer_uint %_ %int_0 %29
