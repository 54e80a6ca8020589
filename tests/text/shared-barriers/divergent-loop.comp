// A correct program whose subgroups make different numbers of turns before they meet.
//! values 31..-1
#version 450
layout(local_size_x = 32) in;
layout(binding = 0) buffer B { uint words[]; };
shared uint tile[32];
void main() {
    uint i = gl_LocalInvocationIndex;
    tile[i] = 0;
    for (uint turn = 0; turn < i; turn++) tile[i]++;
    barrier();
    words[i] = tile[31 - i];
}

// Changes
// + %uint_3 = OpConstant %uint 3
//
//   OpStore %19 %uint_0
//   OpStore %turn %uint_0
// + OpControlBarrier %uint_2 %uint_2 %uint_264
//   OpBranch %21
//   %21 = OpLabel
//
//   %30 = OpLoad %uint %i
//   %31 = OpAccessChain %_ptr_Workgroup_uint %tile %30
// + OpMemoryBarrier %uint_3 %uint_264
//   %32 = OpLoad %uint %31
//   %35 = OpIAdd %uint %32 %int_1
// + OpMemoryBarrier %uint_3 %uint_264
//   OpStore %31 %35
//   OpBranch %24
