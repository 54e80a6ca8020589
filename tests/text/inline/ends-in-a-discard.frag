// A killed pixel that went round the new loop would use up the 65,535 turns of lavapipe 22.3.
//! buffer 0*8 5
//! values 0 5*7
#version 450
layout(binding = 0) buffer B { uint word[]; };
void sift(uint pixel) {
    if (pixel > 1u) return;
    if (pixel == 1u) return;
    discard;
}
void main() {
    uint pixel = uint(gl_FragCoord.x) + 4u * uint(gl_FragCoord.y), turns = 0u;
    sift(pixel);
    for (uint n = word[8]; turns < n;) turns++;
    word[pixel] = turns;
}

// Changes
// - OpName %sift_u1_ "sift(u1;"
// - OpName %pixel_0 "pixel"
// + %true = OpConstantTrue %bool
//
//   %main = OpFunction %void None %3
//   %5 = OpLabel
// - %pixel_0 = OpVariable %_ptr_Function_uint Function
// + %pixel = OpVariable %_ptr_Function_uint Function
//   %turns = OpVariable %_ptr_Function_uint Function
//   %param = OpVariable %_ptr_Function_uint Function
//
//   %39 = OpIMul %uint %uint_4 %38
//   %40 = OpIAdd %uint %34 %39
// - OpStore %pixel_0 %40
// + OpStore %pixel %40
//   OpStore %turns %uint_0
// - %43 = OpLoad %uint %pixel_0
// + %43 = OpLoad %uint %pixel
//   OpStore %param %43
// - %44 = OpFunctionCall %void %sift_u1_ %param
// + OpBranch %77
// + %77 = OpLabel
// + OpLoopMerge %90 %78 None
// + OpBranch %79
// + %78 = OpLabel
// + OpBranch %77
// + %79 = OpLabel
// + %80 = OpLoad %uint %param
// + %81 = OpUGreaterThan %bool %80 %uint_1
// + OpSelectionMerge %83 None
// + OpBranchConditional %81 %82 %83
// + %82 = OpLabel
// + OpBranch %90
// + %83 = OpLabel
// + %84 = OpLoad %uint %param
// + %85 = OpIEqual %bool %84 %uint_1
// + OpSelectionMerge %87 None
// + OpBranchConditional %85 %86 %87
// + %86 = OpLabel
// + OpBranch %90
// + %87 = OpLabel
// + OpSelectionMerge %89 None
// + OpBranchConditional %true %88 %89
// + %88 = OpLabel
// + OpKill
// + %89 = OpLabel
// + OpBranch %90
// + %90 = OpLabel
//   %54 = OpAccessChain %_ptr_StorageBuffer_uint %_ %int_0 %int_8
//   %55 = OpLoad %uint %54
//
//   OpBranch %56
//   %58 = OpLabel
// - %67 = OpLoad %uint %pixel_0
// + %67 = OpLoad %uint %pixel
//   %68 = OpLoad %uint %turns
//   %69 = OpAccessChain %_ptr_StorageBuffer_uint %_ %int_0 %67
//
//   OpReturn
//   OpFunctionEnd
// - %sift_u1_ = OpFunction %void None %8
// - %pixel = OpFunctionParameter %_ptr_Function_uint
// - %11 = OpLabel
// - %12 = OpLoad %uint %pixel
// - %15 = OpUGreaterThan %bool %12 %uint_1
// - OpSelectionMerge %17 None
// - OpBranchConditional %15 %16 %17
// - %16 = OpLabel
// - OpReturn
// - %17 = OpLabel
// - %19 = OpLoad %uint %pixel
// - %20 = OpIEqual %bool %19 %uint_1
// - OpSelectionMerge %22 None
// - OpBranchConditional %20 %21 %22
// - %21 = OpLabel
// - OpReturn
// - %22 = OpLabel
// - OpKill
// - OpFunctionEnd
