// Even a loop that asks to be unrolled is not.
//! values 3
//! fails-bare lavapipe
#version 450
#extension GL_EXT_control_flow_attributes : require
layout(binding = 0) buffer B { uint steps; };
void main() {
    uint count = 0;
    [[unroll]] for (uint at = 0xfffffffdu; at >= 4; at++) count++;
    steps = count;
}

// Changes
//   OpBranch %12
//   %12 = OpLabel
// - OpLoopMerge %14 %15 Unroll
// + OpLoopMerge %14 %15 DontUnroll
//   OpBranch %16
//   %16 = OpLabel
