// A scope follows the operands of Aligned and Sample, and one that is too narrow is widened.
//! spirv 1.5
#version 450
#pragma use_vulkan_memory_model
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_buffer_reference : require
#extension GL_KHR_shader_subgroup_basic : require
layout(binding = 0) buffer Written { uint written; };
layout(binding = 1) readonly buffer Read { uint read; };
layout(binding = 2) uniform Uniforms { uint constant; };
layout(binding = 3, r32ui) uniform uimage2DMS images[2];
layout(binding = 4, r32ui) readonly uniform uimage2D table;
layout(buffer_reference) buffer Far { uint far; };
layout(push_constant) uniform Push { Far address; };
layout(binding = 5) workgroupcoherent buffer Narrow { uint narrow; };
layout(binding = 6) queuefamilycoherent buffer Wide { uint wide; };
void main() {
    narrow = wide;
    written += read + constant + address.far + imageLoad(table, ivec2(0)).x;
    imageStore(images[1], ivec2(0), 3, imageLoad(images[0], ivec2(0), 2));
    memoryBarrierShared();
    subgroupBarrier();
    barrier();
}

// Changes
// + %uint_26696 = OpConstant %uint 26696
//
//   %17 = OpLoad %uint %16 MakePointerVisible|NonPrivatePointer %uint_5
//   %19 = OpAccessChain %_ptr_StorageBuffer_uint %_ %int_0
// - OpStore %19 %17 MakePointerAvailable|NonPrivatePointer %uint_2
// + OpStore %19 %17 MakePointerAvailable|NonPrivatePointer %uint_5
//   %27 = OpAccessChain %_ptr_StorageBuffer_uint %__2 %int_0
//   %28 = OpLoad %uint %27
//
//   %43 = OpLoad %_ptr_PhysicalStorageBuffer_Far %42
//   %45 = OpAccessChain %_ptr_PhysicalStorageBuffer_uint %43 %int_0
// - %46 = OpLoad %uint %45 Aligned 16
// + %46 = OpLoad %uint %45 Aligned|MakePointerVisible|NonPrivatePointer 16 %uint_5
//   %47 = OpIAdd %uint %35 %46
//   %51 = OpLoad %48 %table
//
//   %58 = OpIAdd %uint %47 %57
//   %59 = OpAccessChain %_ptr_StorageBuffer_uint %__1 %int_0
// - %60 = OpLoad %uint %59
// + %60 = OpLoad %uint %59 MakePointerVisible|NonPrivatePointer %uint_5
//   %61 = OpIAdd %uint %60 %58
//   %62 = OpAccessChain %_ptr_StorageBuffer_uint %__1 %int_0
// - OpStore %62 %61
// + OpStore %62 %61 MakePointerAvailable|NonPrivatePointer %uint_5
//   %69 = OpAccessChain %_ptr_UniformConstant_63 %images %int_1
//   %70 = OpLoad %63 %69
//   %72 = OpAccessChain %_ptr_UniformConstant_63 %images %int_0
//   %73 = OpLoad %63 %72
// - %75 = OpImageRead %v4uint %73 %53 Sample|ZeroExtend %int_2
// - OpImageWrite %70 %53 %75 Sample|ZeroExtend %int_3
// + %75 = OpImageRead %v4uint %73 %53 Sample|MakeTexelVisible|NonPrivateTexel|ZeroExtend %int_2 %uint_5
// + OpImageWrite %70 %53 %75 Sample|MakeTexelAvailable|NonPrivateTexel|ZeroExtend %int_3 %uint_5
//   OpMemoryBarrier %uint_5 %uint_264
// + OpMemoryBarrier %uint_5 %uint_26696
//   OpControlBarrier %uint_3 %uint_3 %uint_3400
// + OpMemoryBarrier %uint_5 %uint_26696
//   OpControlBarrier %uint_2 %uint_2 %uint_264
// + OpMemoryBarrier %uint_5 %uint_26696
//   OpReturn
//   OpFunctionEnd
