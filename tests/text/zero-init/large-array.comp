// A null constant of this size costs a driver many seconds, so a loop clears it.
//! buffer 3 2 1000
//! values 3 102 0
//! fails-bare
#version 450
layout(binding = 0) buffer B { uint last, written, unwritten; };
void main() {
    uint table[1024];
    for (uint i = 0; i <= last; i++) table[i] = 100 + i;
    written = table[written];
    unwritten = table[unwritten];
}

// Changes
// + %49 = OpConstantNull %uint
// + %uint_1 = OpConstant %uint 1
//
//   %main = OpFunction %void None %3
//   %5 = OpLabel
// - %i = OpVariable %_ptr_Function_uint Function
// + %i = OpVariable %_ptr_Function_uint Function %49
//   %table = OpVariable %_ptr_Function__arr_uint_uint_1024 Function
// + OpBranch %55
// + %55 = OpLabel
// + OpBranch %56
// + %56 = OpLabel
// + %57 = OpPhi %uint %uint_0 %55 %54 %52
// + %58 = OpULessThan %bool %57 %uint_1024
// + OpLoopMerge %53 %52 None
// + OpBranchConditional %58 %51 %53
// + %51 = OpLabel
// + %59 = OpAccessChain %_ptr_Function_uint %table %57
// + OpStore %59 %49
// + OpBranch %52
// + %52 = OpLabel
// + %54 = OpIAdd %uint %57 %uint_1
// + OpBranch %56
// + %53 = OpLabel
//   OpStore %i %uint_0
//   OpBranch %10
