// A killed pixel that went round the new loop would use up the 65,535 turns of lavapipe 22.3.
//! buffer 0*8 5
//! values 0 5*7
#version 450
layout(binding = 0) buffer B { uint word[]; };
void drop() { discard; }
void main() {
    uint pixel = uint(gl_FragCoord.x) + 4u * uint(gl_FragCoord.y), turns = 0u;
    if (pixel == 0u) drop();
    for (uint n = word[8]; turns < n;) turns++;
    word[pixel] = turns;
}

// Changes
// - OpName %drop_ "drop("
// + %true = OpConstantTrue %bool
//
//   OpBranchConditional %31 %32 %33
//   %32 = OpLabel
// - %34 = OpFunctionCall %void %drop_
// + OpBranch %67
// + %67 = OpLabel
// + OpLoopMerge %72 %68 None
// + OpBranch %69
// + %68 = OpLabel
// + OpBranch %67
// + %69 = OpLabel
// + OpSelectionMerge %71 None
// + OpBranchConditional %true %70 %71
// + %70 = OpLabel
// + OpKill
// + %71 = OpLabel
// + OpBranch %72
// + %72 = OpLabel
//   OpBranch %33
//   %33 = OpLabel
//
//   OpReturn
//   OpFunctionEnd
// - %drop_ = OpFunction %void None %3
// - %7 = OpLabel
// - OpKill
// - OpFunctionEnd
