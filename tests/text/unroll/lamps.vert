// Afterwards no index into the block is a variable. Its lamps hold 11, 111, 211 and 311.
//! pixels 433.0*8
#version 450
layout(set = 1, binding = 0) uniform U { uvec4 lamp[4]; } u[4];
layout(location = 0) flat out float sum;
void main() {
    uint total = 0;
    for (uint k = 0; k < 4; k++) if ((11 >> k & 1) != 0) total += u[1].lamp[k].x;
    sum = float(total);
    gl_Position = vec4(gl_VertexIndex == 1 ? 3 : -1, gl_VertexIndex == 2 ? 3 : -1, 0, 1);
}

// Changes
// + %true = OpConstantTrue %bool
// + %int_5 = OpConstant %int 5
// + %uint_2 = OpConstant %uint 2
// + %false = OpConstantFalse %bool
// + %uint_3 = OpConstant %uint 3
//
//   OpBranch %11
//   %11 = OpLabel
// - OpLoopMerge %13 %14 None
// - OpBranch %15
// - %15 = OpLabel
// - %16 = OpLoad %uint %k
// - %19 = OpULessThan %bool %16 %uint_4
// - OpBranchConditional %19 %12 %13
// - %12 = OpLabel
// - %22 = OpLoad %uint %k
// - %23 = OpShiftRightArithmetic %int %int_11 %22
// - %25 = OpBitwiseAnd %int %23 %int_1
// - %27 = OpINotEqual %bool %25 %int_0
// - OpSelectionMerge %29 None
// - OpBranchConditional %27 %28 %29
// - %28 = OpLabel
// - %36 = OpLoad %uint %k
// - %38 = OpAccessChain %_ptr_Uniform_uint %u %int_1 %int_0 %36 %uint_0
// - %39 = OpLoad %uint %38
// - %40 = OpLoad %uint %total
// - %41 = OpIAdd %uint %40 %39
// - OpStore %total %41
// - OpBranch %29
// - %29 = OpLabel
// - OpBranch %14
// - %14 = OpLabel
// - %42 = OpLoad %uint %k
// - %43 = OpIAdd %uint %42 %int_1
// - OpStore %k %43
// - OpBranch %11
// + OpBranch %73
// + %73 = OpLabel
// + OpBranch %74
// + %74 = OpLabel
// + OpBranch %76
// + %76 = OpLabel
// + OpSelectionMerge %82 None
// + OpBranchConditional %true %77 %82
// + %77 = OpLabel
// + %78 = OpAccessChain %_ptr_Uniform_uint %u %int_1 %int_0 %uint_0 %uint_0
// + %79 = OpLoad %uint %78
// + %80 = OpLoad %uint %total
// + %81 = OpIAdd %uint %80 %79
// + OpStore %total %81
// + OpBranch %82
// + %82 = OpLabel
// + OpBranch %83
// + %83 = OpLabel
// + OpStore %k %uint_1
// + OpBranch %84
// + %84 = OpLabel
// + OpBranch %85
// + %85 = OpLabel
// + OpBranch %86
// + %86 = OpLabel
// + OpBranch %87
// + %87 = OpLabel
// + OpSelectionMerge %94 None
// + OpBranchConditional %true %89 %94
// + %89 = OpLabel
// + %90 = OpAccessChain %_ptr_Uniform_uint %u %int_1 %int_0 %uint_1 %uint_0
// + %91 = OpLoad %uint %90
// + %92 = OpLoad %uint %total
// + %93 = OpIAdd %uint %92 %91
// + OpStore %total %93
// + OpBranch %94
// + %94 = OpLabel
// + OpBranch %95
// + %95 = OpLabel
// + OpStore %k %uint_2
// + OpBranch %97
// + %97 = OpLabel
// + OpBranch %98
// + %98 = OpLabel
// + OpBranch %99
// + %99 = OpLabel
// + OpBranch %100
// + %100 = OpLabel
// + OpSelectionMerge %107 None
// + OpBranchConditional %false %102 %107
// + %102 = OpLabel
// + %103 = OpAccessChain %_ptr_Uniform_uint %u %int_1 %int_0 %uint_2 %uint_0
// + %104 = OpLoad %uint %103
// + %105 = OpLoad %uint %total
// + %106 = OpIAdd %uint %105 %104
// + OpStore %total %106
// + OpBranch %107
// + %107 = OpLabel
// + OpBranch %108
// + %108 = OpLabel
// + OpStore %k %uint_3
// + OpBranch %110
// + %110 = OpLabel
// + OpBranch %111
// + %111 = OpLabel
// + OpBranch %112
// + %112 = OpLabel
// + OpBranch %113
// + %113 = OpLabel
// + OpSelectionMerge %119 None
// + OpBranchConditional %true %114 %119
// + %114 = OpLabel
// + %115 = OpAccessChain %_ptr_Uniform_uint %u %int_1 %int_0 %uint_3 %uint_0
// + %116 = OpLoad %uint %115
// + %117 = OpLoad %uint %total
// + %118 = OpIAdd %uint %117 %116
// + OpStore %total %118
// + OpBranch %119
// + %119 = OpLabel
// + OpBranch %120
// + %120 = OpLabel
// + OpStore %k %uint_4
// + OpBranch %121
// + %121 = OpLabel
// + OpBranch %122
// + %122 = OpLabel
// + OpBranch %123
// + %123 = OpLabel
// + OpBranch %13
//   %13 = OpLabel
//   %47 = OpLoad %uint %total
