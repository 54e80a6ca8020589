// What is only read stays as it is, and so does a subgroup's barrier.
#version 450
#extension GL_EXT_buffer_reference : require
#extension GL_KHR_shader_subgroup_basic : require
layout(binding = 0) buffer Written { uint written; };
layout(binding = 1) readonly buffer Read { uint read; };
layout(binding = 2) uniform Uniforms { uint constant; };
layout(binding = 3, r32ui) uniform uimage2DMS images[2];
layout(binding = 4, r32ui) readonly uniform uimage2D table;
layout(buffer_reference) buffer Far { uint far; };
layout(push_constant) uniform Push { Far address; };
void main() {
    written += read + constant + address.far + imageLoad(table, ivec2(0)).x;
    imageStore(images[1], ivec2(0), 3, imageLoad(images[0], ivec2(0), 2));
    memoryBarrierShared();
    subgroupBarrier();
    barrier();
}

// Changes
// + OpDecorate %_ Coherent
// + OpMemberDecorate %Far 0 Coherent
// + OpDecorate %images Coherent
// + %uint_2120 = OpConstant %uint 2120
//
//   OpImageWrite %60 %42 %65 Sample %int_3
//   OpMemoryBarrier %uint_1 %uint_264
// + OpMemoryBarrier %uint_1 %uint_2120
//   OpControlBarrier %uint_3 %uint_3 %uint_3400
// + OpMemoryBarrier %uint_1 %uint_2120
//   OpControlBarrier %uint_2 %uint_2 %uint_264
// + OpMemoryBarrier %uint_1 %uint_2120
//   OpReturn
//   OpFunctionEnd
