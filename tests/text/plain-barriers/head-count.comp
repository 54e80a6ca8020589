// All sign in and meet, and then each reads the head count.
//! spirv 1.5
//! buffer 0
//! values 64*65
//! fails-bare lavapipe-22
#version 450
#pragma use_vulkan_memory_model
#extension GL_KHR_memory_scope_semantics : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer B { uint heads, seen[]; };
void main() {
    atomicAdd(heads, 1, gl_ScopeWorkgroup, 0, 0);
    controlBarrier(gl_ScopeWorkgroup, gl_ScopeQueueFamily, gl_StorageSemanticsBuffer, gl_SemanticsAcquireRelease);
    seen[gl_LocalInvocationIndex] = atomicLoad(heads, gl_ScopeWorkgroup, 0, 0);
}

// Changes
//   %14 = OpAccessChain %_ptr_StorageBuffer_uint %_ %int_0
//   %19 = OpAtomicIAdd %uint %14 %int_2 %uint_0 %uint_1
// - OpControlBarrier %uint_2 %uint_5 %uint_72
// + OpMemoryBarrier %uint_5 %uint_72
// + OpControlBarrier %uint_2 %uint_2 %uint_72
// + OpMemoryBarrier %uint_5 %uint_72
//   %28 = OpLoad %uint %gl_LocalInvocationIndex
//   %29 = OpAccessChain %_ptr_StorageBuffer_uint %_ %int_0
