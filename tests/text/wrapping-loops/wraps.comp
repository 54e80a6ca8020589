// The counter takes three values, and then wraps to 0. The other loop ends as loops do.
//! values 3 4
//! fails-bare lavapipe
#version 450
layout(binding = 0) buffer B { uint word[]; };
void main() {
    uint steps = 0, plain = 0;
    for (uint at = 0xfffffffdu; at >= 4; at++) steps++;
    for (uint at = 0; at < 4; at++) plain++;
    word[0] = steps;
    word[1] = plain;
}

// Changes
//   OpBranch %13
//   %13 = OpLabel
// - OpLoopMerge %15 %16 None
// + OpLoopMerge %15 %16 DontUnroll
//   OpBranch %17
//   %17 = OpLabel
