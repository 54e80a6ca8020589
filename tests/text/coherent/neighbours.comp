// A CPU is coherent anyway, so this shows only that the result stays right.
//! values 0..64 63..-1
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer B { uint own[64], mirrored[64]; };
void main() {
    uint i = gl_LocalInvocationIndex;
    own[i] = i;
    barrier();
    mirrored[i] = own[63 - i];
}

// Changes
// + OpDecorate %_ Coherent
// + %uint_2120 = OpConstant %uint 2120
//
//   %23 = OpAccessChain %_ptr_StorageBuffer_uint %_ %int_0 %20
//   OpStore %23 %21
// + OpMemoryBarrier %uint_1 %uint_2120
//   OpControlBarrier %uint_2 %uint_2 %uint_264
// + OpMemoryBarrier %uint_1 %uint_2120
//   %27 = OpLoad %uint %i
//   %29 = OpLoad %uint %i
