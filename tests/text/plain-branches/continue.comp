// A `continue` leaves two switches.
//! buffer 4
//! values 23
#version 450
layout(binding = 0) buffer B { uint word; };
void main() {
    uint path = 0;
    for (uint i = 0; i < word; i++) {
        switch (i / 2) {
        case 0: switch (i) { case 1: continue; }
        }
        path = path * 10 + i;
    }
    word = path;
}

// Changes
// + %48 = OpConstantNull %bool
// + %_ptr_Function_bool = OpTypePointer Function %bool
// + %false = OpConstantFalse %bool
// + %uint_1 = OpConstant %uint 1
// + %true = OpConstantTrue %bool
//
//   %main = OpFunction %void None %3
//   %5 = OpLabel
// + %50 = OpVariable %_ptr_Function_bool Function %48
//   %path = OpVariable %_ptr_Function_uint Function
//   %i = OpVariable %_ptr_Function_uint Function
//
//   %27 = OpLoad %uint %i
//   %29 = OpUDiv %uint %27 %uint_2
// - OpSelectionMerge %31 None
// - OpSwitch %29 %31 0 %30
// + OpBranch %59
// + %59 = OpLabel
// + OpLoopMerge %31 %57 None
// + OpBranch %58
// + %57 = OpLabel
// + OpBranch %59
// + %58 = OpLabel
// + OpBranch %30
//   %30 = OpLabel
// + %60 = OpIEqual %bool %29 %uint_0
// + OpSelectionMerge %56 None
// + OpBranchConditional %60 %61 %56
// + %61 = OpLabel
//   %32 = OpLoad %uint %i
// - OpSelectionMerge %34 None
// - OpSwitch %32 %34 1 %33
// + OpBranch %65
// + %65 = OpLabel
// + OpLoopMerge %34 %63 None
// + OpBranch %64
// + %63 = OpLabel
// + OpBranch %65
// + %64 = OpLabel
// + OpBranch %33
//   %33 = OpLabel
// - OpBranch %14
// + %67 = OpIEqual %bool %32 %uint_1
// + OpSelectionMerge %62 None
// + OpBranchConditional %67 %68 %62
// + %68 = OpLabel
// + OpStore %50 %true
// + OpBranch %34
// + %62 = OpLabel
// + OpBranch %34
//   %34 = OpLabel
// + %51 = OpLoad %bool %50
// + OpBranchConditional %51 %31 %52
// + %52 = OpLabel
// + OpBranch %31
// + %56 = OpLabel
//   OpBranch %31
//   %31 = OpLabel
// + %53 = OpLoad %bool %50
// + OpStore %50 %false
// + OpBranchConditional %53 %14 %55
// + %55 = OpLabel
//   %38 = OpLoad %uint %path
//   %40 = OpIMul %uint %38 %uint_10
