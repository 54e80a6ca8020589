// Neither loop ends. The inner one uses up the turns, and the outer one then leaves too.
// Bare, lavapipe gives up by itself, but much later.
//! passes cap-loops=100
//! buffer 1 0 0
//! values 1 1 100
//! fails-bare lavapipe
#version 450
layout(binding = 0) buffer B { uint forever, outer, inner; };
void main() {
    while (forever != 0) {
        outer++;
        do inner++; while (forever != 0);
    }
}

// Changes
// + %38 = OpConstantNull %uint
// + %_ptr_Private_uint = OpTypePointer Private %uint
// + %40 = OpVariable %_ptr_Private_uint Private %38
// + %uint_1 = OpConstant %uint 1
// + %uint_100 = OpConstant %uint 100
//
//   %36 = OpLoad %uint %35
//   %37 = OpINotEqual %bool %36 %uint_0
// - OpBranchConditional %37 %27 %29
// + %46 = OpLoad %uint %40
// + %47 = OpIAdd %uint %46 %uint_1
// + OpStore %40 %47
// + %48 = OpULessThan %bool %47 %uint_100
// + %49 = OpLogicalAnd %bool %37 %48
// + OpBranchConditional %49 %27 %29
//   %29 = OpLabel
//   OpBranch %9
//   %9 = OpLabel
// - OpBranch %6
// + %41 = OpLoad %uint %40
// + %43 = OpIAdd %uint %41 %uint_1
// + OpStore %40 %43
// + %45 = OpULessThan %bool %43 %uint_100
// + OpBranchConditional %45 %6 %8
//   %8 = OpLabel
//   OpReturn
