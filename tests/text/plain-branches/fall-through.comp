// A default in the middle of cases that fall through.
//! buffer 0..5
//! values 123 23 3 4 23
#version 450
layout(local_size_x = 5) in;
layout(binding = 0) buffer B { uint words[]; };
void main() {
    uint path = 0;
    switch (words[gl_LocalInvocationIndex]) {
    case 0: path = 1;
    default: path = path * 10 + 2;
    case 2: path = path * 10 + 3; break;
    case 3: path = 4;
    }
    words[gl_LocalInvocationIndex] = path;
}

// Changes
// + %bool = OpTypeBool
//
//   %20 = OpAccessChain %_ptr_StorageBuffer_uint %_ %int_0 %18
//   %21 = OpLoad %uint %20
// - OpSelectionMerge %26 None
// - OpSwitch %21 %23 0 %22 2 %24 3 %25
// + OpBranch %49
// + %49 = OpLabel
// + OpLoopMerge %26 %47 None
// + OpBranch %48
// + %48 = OpLabel
// + OpBranch %22
// + %22 = OpLabel
// + %51 = OpIEqual %bool %21 %uint_0
// + OpSelectionMerge %23 None
// + OpBranchConditional %51 %52 %23
// + %52 = OpLabel
// + OpStore %path %uint_1
// + OpBranch %23
//   %23 = OpLabel
// + %53 = OpIEqual %bool %21 %uint_2
// + %54 = OpIEqual %bool %21 %uint_0
// + %55 = OpLogicalOr %bool %53 %54
// + %56 = OpIEqual %bool %21 %uint_3
// + %57 = OpLogicalOr %bool %55 %56
// + %58 = OpLogicalNot %bool %57
// + %59 = OpLogicalOr %bool %51 %58
// + OpSelectionMerge %24 None
// + OpBranchConditional %59 %60 %24
// + %60 = OpLabel
//   %28 = OpLoad %uint %path
//   %30 = OpIMul %uint %28 %uint_10
//
//   OpBranch %24
//   %24 = OpLabel
// + %61 = OpIEqual %bool %21 %uint_2
// + %62 = OpLogicalOr %bool %59 %61
// + OpSelectionMerge %25 None
// + OpBranchConditional %62 %63 %25
// + %63 = OpLabel
//   %33 = OpLoad %uint %path
//   %34 = OpIMul %uint %33 %uint_10
//
//   OpStore %path %36
//   OpBranch %26
// - %22 = OpLabel
// - OpStore %path %uint_1
// - OpBranch %23
//   %25 = OpLabel
// + %64 = OpIEqual %bool %21 %uint_3
// + OpSelectionMerge %46 None
// + OpBranchConditional %64 %65 %46
// + %65 = OpLabel
//   OpStore %path %uint_4
//   OpBranch %26
// + %46 = OpLabel
// + OpBranch %26
// + %47 = OpLabel
// + OpBranch %49
//   %26 = OpLabel
//   %40 = OpLoad %uint %gl_LocalInvocationIndex
