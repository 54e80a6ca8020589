// Odd invocations spend all their turns first, yet all leave the loop with the barrier together.
//! passes cap-loops=20
//! buffer 1
//! values 1 20*16
//! fails-bare
#version 450
layout(local_size_x = 16) in;
layout(binding = 0) buffer B { uint forever, rounds[]; };
void meet() { barrier(); }
void main() {
    uint i = gl_LocalInvocationIndex, count = 0;
    while ((i & forever) != 0) rounds[i] = 0;
    while (forever != 0) {
        meet();
        count++;
    }
    rounds[i] = count;
}

// Changes
// + %57 = OpConstantNull %uint
// + %_ptr_Private_uint = OpTypePointer Private %uint
// + %59 = OpVariable %_ptr_Private_uint Private %57
// + %uint_20 = OpConstant %uint 20
// + %64 = OpVariable %_ptr_Private_uint Private %57
//
//   OpBranch %21
//   %21 = OpLabel
// - OpBranch %18
// + %60 = OpLoad %uint %59
// + %61 = OpIAdd %uint %60 %uint_1
// + OpStore %59 %61
// + %63 = OpULessThan %bool %61 %uint_20
// + OpBranchConditional %63 %18 %20
//   %20 = OpLabel
//   OpBranch %39
//
//   OpBranch %42
//   %42 = OpLabel
// - OpBranch %39
// + %65 = OpLoad %uint %64
// + %66 = OpIAdd %uint %65 %uint_1
// + OpStore %64 %66
// + %67 = OpULessThan %bool %66 %uint_20
// + OpBranchConditional %67 %39 %41
//   %41 = OpLabel
//   %50 = OpLoad %uint %i
