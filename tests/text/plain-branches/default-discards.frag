// A killed pixel that went round the new loop would use up the 65,535 turns of lavapipe 22.3.
//! buffer 0*8 5
//! values 0 5 0 5 0 5 0 5
#version 450
layout(binding = 0) buffer B { uint word[]; };
void main() {
    uint pixel = uint(gl_FragCoord.x) + 4u * uint(gl_FragCoord.y), turns = 0u;
    switch (pixel % 2u) {
    case 1u: turns = 1u; break;
    case 2u: word[8] = 0u;
    default: discard;
    }
    for (uint n = word[8]; turns < n;) turns++;
    word[pixel] = turns;
}

// Changes
// + %true = OpConstantTrue %bool
//
//   %26 = OpLoad %uint %pixel
//   %28 = OpUMod %uint %26 %uint_2
// - OpSelectionMerge %32 None
// - OpSwitch %28 %31 1 %29 2 %30
// - %31 = OpLabel
// - OpKill
// + OpBranch %66
// + %66 = OpLabel
// + OpLoopMerge %32 %64 None
// + OpBranch %65
// + %65 = OpLabel
// + OpBranch %29
//   %29 = OpLabel
// + %67 = OpIEqual %bool %28 %uint_1
// + OpSelectionMerge %30 None
// + OpBranchConditional %67 %68 %30
// + %68 = OpLabel
//   OpStore %turns %uint_1
//   OpBranch %32
//   %30 = OpLabel
// + %69 = OpIEqual %bool %28 %uint_2
// + OpSelectionMerge %31 None
// + OpBranchConditional %69 %70 %31
// + %70 = OpLabel
//   %42 = OpAccessChain %_ptr_StorageBuffer_uint %_ %int_0 %int_8
//   OpStore %42 %uint_0
//   OpBranch %31
// + %31 = OpLabel
// + OpSelectionMerge %72 None
// + OpBranchConditional %true %71 %72
// + %71 = OpLabel
// + OpKill
// + %72 = OpLabel
// + OpBranch %32
// + %64 = OpLabel
// + OpBranch %66
//   %32 = OpLabel
//   %46 = OpAccessChain %_ptr_StorageBuffer_uint %_ %int_0 %int_8
