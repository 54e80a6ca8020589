// Returns from nested loops and from a switch.
//! buffer 6 7 100
//! values 23 1 0
#version 450
layout(local_size_x = 3) in;
layout(binding = 0) buffer B { uint words[]; };
uint factors(uint n) {
    for (uint a = 2; a < 5; a++)
        for (uint b = a; b < 5; b++)
            if (a * b == n) return 10 * a + b;
    switch (n) { case 7: return 1; }
    return 0;
}
void main() { words[gl_LocalInvocationIndex] = factors(words[gl_LocalInvocationIndex]); }

// Changes
// - OpName %factors_u1_ "factors(u1;"
// - OpName %n "n"
// - OpName %a "a"
// - OpName %b "b"
// + %78 = OpConstantNull %uint
// + %80 = OpConstantNull %bool
// + %_ptr_Function_bool = OpTypePointer Function %bool
// + %true = OpConstantTrue %bool
//
//   %main = OpFunction %void None %3
//   %5 = OpLabel
// + %93 = OpVariable %_ptr_Function_uint Function
// + %94 = OpVariable %_ptr_Function_bool Function
// + %95 = OpVariable %_ptr_Function_uint Function
// + %96 = OpVariable %_ptr_Function_uint Function
//   %param = OpVariable %_ptr_Function_uint Function
//   %67 = OpLoad %uint %gl_LocalInvocationIndex
//
//   %72 = OpLoad %uint %71
//   OpStore %param %72
// - %73 = OpFunctionCall %uint %factors_u1_ %param
// + OpStore %93 %78
// + OpStore %94 %80
// + OpBranch %97
// + %97 = OpLabel
// + OpLoopMerge %137 %98 None
// + OpBranch %99
// + %98 = OpLabel
// + OpBranch %97
// + %99 = OpLabel
// + OpStore %95 %uint_2
// + OpBranch %100
// + %100 = OpLabel
// + OpLoopMerge %131 %128 None
// + OpBranch %101
// + %101 = OpLabel
// + %102 = OpLoad %uint %95
// + %103 = OpULessThan %bool %102 %uint_5
// + OpBranchConditional %103 %104 %131
// + %104 = OpLabel
// + %105 = OpLoad %uint %95
// + OpStore %96 %105
// + OpBranch %106
// + %106 = OpLabel
// + OpLoopMerge %125 %122 None
// + OpBranch %107
// + %107 = OpLabel
// + %108 = OpLoad %uint %96
// + %109 = OpULessThan %bool %108 %uint_5
// + OpBranchConditional %109 %110 %125
// + %110 = OpLabel
// + %111 = OpLoad %uint %95
// + %112 = OpLoad %uint %96
// + %113 = OpIMul %uint %111 %112
// + %114 = OpLoad %uint %param
// + %115 = OpIEqual %bool %113 %114
// + OpSelectionMerge %121 None
// + OpBranchConditional %115 %116 %121
// + %116 = OpLabel
// + %117 = OpLoad %uint %95
// + %118 = OpIMul %uint %uint_10 %117
// + %119 = OpLoad %uint %96
// + %120 = OpIAdd %uint %118 %119
// + OpStore %93 %120
// + OpStore %94 %true
// + OpBranch %125
// + %121 = OpLabel
// + OpBranch %122
// + %122 = OpLabel
// + %123 = OpLoad %uint %96
// + %124 = OpIAdd %uint %123 %int_1
// + OpStore %96 %124
// + OpBranch %106
// + %125 = OpLabel
// + %126 = OpLoad %bool %94
// + OpBranchConditional %126 %131 %127
// + %127 = OpLabel
// + OpBranch %128
// + %128 = OpLabel
// + %129 = OpLoad %uint %95
// + %130 = OpIAdd %uint %129 %int_1
// + OpStore %95 %130
// + OpBranch %100
// + %131 = OpLabel
// + %132 = OpLoad %bool %94
// + OpBranchConditional %132 %137 %133
// + %133 = OpLabel
// + %134 = OpLoad %uint %param
// + OpSelectionMerge %136 None
// + OpSwitch %134 %136 7 %135
// + %135 = OpLabel
// + OpStore %93 %uint_1
// + OpBranch %137
// + %136 = OpLabel
// + OpStore %93 %uint_0
// + OpBranch %137
// + %137 = OpLabel
// + %138 = OpLoad %uint %93
// + %73 = OpCopyObject %uint %138
//   %74 = OpAccessChain %_ptr_StorageBuffer_uint %_ %int_0 %67
//   OpStore %74 %73
//   OpReturn
//   OpFunctionEnd
// - %factors_u1_ = OpFunction %uint None %8
// - %n = OpFunctionParameter %_ptr_Function_uint
// - %11 = OpLabel
// - %a = OpVariable %_ptr_Function_uint Function
// - %b = OpVariable %_ptr_Function_uint Function
// - OpStore %a %uint_2
// - OpBranch %14
// - %14 = OpLabel
// - OpLoopMerge %16 %17 None
// - OpBranch %18
// - %18 = OpLabel
// - %19 = OpLoad %uint %a
// - %22 = OpULessThan %bool %19 %uint_5
// - OpBranchConditional %22 %15 %16
// - %15 = OpLabel
// - %24 = OpLoad %uint %a
// - OpStore %b %24
// - OpBranch %25
// - %25 = OpLabel
// - OpLoopMerge %27 %28 None
// - OpBranch %29
// - %29 = OpLabel
// - %30 = OpLoad %uint %b
// - %31 = OpULessThan %bool %30 %uint_5
// - OpBranchConditional %31 %26 %27
// - %26 = OpLabel
// - %32 = OpLoad %uint %a
// - %33 = OpLoad %uint %b
// - %34 = OpIMul %uint %32 %33
// - %35 = OpLoad %uint %n
// - %36 = OpIEqual %bool %34 %35
// - OpSelectionMerge %38 None
// - OpBranchConditional %36 %37 %38
// - %37 = OpLabel
// - %40 = OpLoad %uint %a
// - %41 = OpIMul %uint %uint_10 %40
// - %42 = OpLoad %uint %b
// - %43 = OpIAdd %uint %41 %42
// - OpReturnValue %43
// - %38 = OpLabel
// - OpBranch %28
// - %28 = OpLabel
// - %45 = OpLoad %uint %b
// - %48 = OpIAdd %uint %45 %int_1
// - OpStore %b %48
// - OpBranch %25
// - %27 = OpLabel
// - OpBranch %17
// - %17 = OpLabel
// - %49 = OpLoad %uint %a
// - %50 = OpIAdd %uint %49 %int_1
// - OpStore %a %50
// - OpBranch %14
// - %16 = OpLabel
// - %51 = OpLoad %uint %n
// - OpSelectionMerge %53 None
// - OpSwitch %51 %53 7 %52
// - %52 = OpLabel
// - OpReturnValue %uint_1
// - %53 = OpLabel
// - OpReturnValue %uint_0
// - OpFunctionEnd
