// The loop's only exit is a return that never happens, so what follows it was unreachable.
//! passes cap-loops=10
//! buffer 0 0 0
//! values 0 10 7
//! fails-bare lavapipe
#version 450
layout(binding = 0) buffer B { uint found, turns, result; };
uint search() {
    for (;;) {
        turns++;
        if (found != 0) return 1;
    }
}
void main() { result = search() + 7; }

// Changes
// + %39 = OpConstantNull %uint
// + %_ptr_Private_uint = OpTypePointer Private %uint
// + %41 = OpVariable %_ptr_Private_uint Private %39
// + %uint_10 = OpConstant %uint 10
//
//   OpBranch %13
//   %13 = OpLabel
// - OpBranch %10
// + %42 = OpLoad %uint %41
// + %43 = OpIAdd %uint %42 %uint_1
// + OpStore %41 %43
// + %45 = OpULessThan %bool %43 %uint_10
// + OpBranchConditional %45 %10 %12
//   %12 = OpLabel
// - OpUnreachable
// + OpReturnValue %39
//   OpFunctionEnd
