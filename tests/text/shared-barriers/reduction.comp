// Every access is in a branch that only some take, inside a uniform loop and a call.
//! buffer 1..65
//! values 2080
//! fails-bare lavapipe
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer B { uint words[]; };
shared uint tile[64];
void add(uint i, uint step) { tile[i] += tile[i + step]; }
void main() {
    uint i = gl_LocalInvocationIndex;
    tile[i] = words[i];
    for (uint step = 32; step > 0; step /= 2)
        if (i < step) add(i, step);
    if (i == 0) words[0] = tile[0];
}

// Changes
// + %uint_264 = OpConstant %uint 264
// + %uint_3 = OpConstant %uint 3
//
//   %56 = OpLoad %uint %step_0
//   %57 = OpULessThan %bool %55 %56
// + OpControlBarrier %uint_2 %uint_2 %uint_264
//   OpSelectionMerge %59 None
//   OpBranchConditional %57 %58 %59
//
//   %68 = OpLoad %uint %i_0
//   %69 = OpIEqual %bool %68 %uint_0
// + OpControlBarrier %uint_2 %uint_2 %uint_264
//   OpSelectionMerge %71 None
//   OpBranchConditional %69 %70 %71
//
//   %26 = OpIAdd %uint %25 %23
//   %27 = OpAccessChain %_ptr_Workgroup_uint %tile %17
// + OpMemoryBarrier %uint_3 %uint_264
//   OpStore %27 %26
//   OpReturn
