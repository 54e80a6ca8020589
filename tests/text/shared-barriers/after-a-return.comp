// Some invocations have returned, so the workgroup cannot meet.
//! spirv 1.0
//! values 0..20
#version 450
layout(local_size_x = 32) in;
layout(binding = 0) buffer B { uint words[]; };
shared uint tile[32];
void main() {
    uint i = gl_LocalInvocationIndex;
    if (i >= 20) return;
    tile[i] = i;
    words[i] = tile[i];
}

// Changes
// + %uint_2 = OpConstant %uint 2
// + %uint_264 = OpConstant %uint 264
//
//   %34 = OpLoad %uint %i
//   %35 = OpAccessChain %_ptr_Workgroup_uint %tile %34
// + OpMemoryBarrier %uint_2 %uint_264
//   %36 = OpLoad %uint %35
//   %38 = OpAccessChain %_ptr_Uniform_uint %_ %int_0 %33
