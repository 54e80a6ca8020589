// 64 invocations sign in, meet, and read the count. Lavapipe 22.3 drops a barrier of a wider scope.
//! spirv 1.5
//! buffer 0
//! values 64*65
#version 450
#pragma use_vulkan_memory_model
#extension GL_KHR_memory_scope_semantics : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer B { uint word[]; };
void main() {
    atomicAdd(word[0], 1u, gl_ScopeWorkgroup, 0, 0);
    controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, gl_StorageSemanticsBuffer, gl_SemanticsAcquireRelease);
    word[1u + gl_LocalInvocationIndex] = atomicLoad(word[0], gl_ScopeWorkgroup, 0, 0);
}

// Changes
// + %uint_26696 = OpConstant %uint 26696
//
//   %14 = OpAccessChain %_ptr_StorageBuffer_uint %_ %int_0 %int_0
//   %19 = OpAtomicIAdd %uint %14 %int_2 %uint_0 %uint_1
// + OpMemoryBarrier %uint_5 %uint_26696
//   OpControlBarrier %uint_2 %uint_2 %uint_72
// + OpMemoryBarrier %uint_5 %uint_26696
//   %26 = OpLoad %uint %gl_LocalInvocationIndex
//   %27 = OpIAdd %uint %uint_1 %26
//
//   %29 = OpAtomicLoad %uint %28 %int_2 %uint_0
//   %30 = OpAccessChain %_ptr_StorageBuffer_uint %_ %int_0 %27
// - OpStore %30 %29
// + OpStore %30 %29 MakePointerAvailable|NonPrivatePointer %uint_5
//   OpReturn
//   OpFunctionEnd
