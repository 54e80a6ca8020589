// Invocations read each other's stores.
//! buffer 1..65
//! values 64..0
//! fails-bare lavapipe
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer B { uint words[]; };
shared uint tile[64];
void main() {
    uint i = gl_LocalInvocationIndex;
    tile[i] = words[i];
    words[i] = tile[63 - i];
}

// Changes
// + %uint_2 = OpConstant %uint 2
// + %uint_264 = OpConstant %uint 264
//
//   %32 = OpISub %uint %uint_63 %31
//   %33 = OpAccessChain %_ptr_Workgroup_uint %tile %32
// + OpControlBarrier %uint_2 %uint_2 %uint_264
//   %34 = OpLoad %uint %33
//   %35 = OpAccessChain %_ptr_StorageBuffer_uint %_ %int_0 %29
