// Pixel 0 leaves the first loop only by its discard. The others then count to five.
//! buffer 0*8 5
//! values 0 5*7
//! fails-bare lavapipe-22
#version 450
layout(binding = 0) buffer B { uint word[]; };
void main() {
    uint pixel = uint(gl_FragCoord.x) + 4 * uint(gl_FragCoord.y), turns = 0;
    for (uint at = pixel; at < 3; at *= 2) if (at == 0) discard;
    for (uint n = word[8]; turns < n;) turns++;
    word[pixel] = turns;
}

// Changes
// + %true = OpConstantTrue %bool
//
//   OpBranchConditional %38 %39 %40
//   %39 = OpLabel
// + OpSelectionMerge %71 None
// + OpBranchConditional %true %70 %71
// + %70 = OpLabel
//   OpKill
// + %71 = OpLabel
// + OpReturn
//   %40 = OpLabel
//   OpBranch %31
