// Each call gets a cleared array, whether its specialized length is short or long.
//! constants 0=3 1=300
//! buffer 2 299
//! values 0 0
//! fails-bare
#version 450
layout(constant_id = 0) const uint SHORT = 1;
layout(constant_id = 1) const uint LONG = 1;
layout(binding = 0) buffer B { uint words[]; };
uint exchange(uint i) {
    uint few[SHORT], many[LONG];
    uint old = few[i % SHORT] + many[i];
    few[i % SHORT] = many[i] = 7;
    return old;
}
void main() {
    for (uint i = 0; i < 2; i++) words[i] = exchange(words[i]) + exchange(words[i]);
}

// Changes
// + %72 = OpConstantNull %uint
// + %uint_1 = OpConstant %uint 1
// + %uint_257 = OpConstant %uint 257
//
//   %main = OpFunction %void None %3
//   %5 = OpLabel
// - %i_0 = OpVariable %_ptr_Function_uint Function
// - %param = OpVariable %_ptr_Function_uint Function
// - %param_0 = OpVariable %_ptr_Function_uint Function
// + %i_0 = OpVariable %_ptr_Function_uint Function %72
// + %param = OpVariable %_ptr_Function_uint Function %72
// + %param_0 = OpVariable %_ptr_Function_uint Function %72
//   OpStore %i_0 %uint_0
//   OpBranch %40
//
//   %i = OpFunctionParameter %_ptr_Function_uint
//   %11 = OpLabel
// - %old = OpVariable %_ptr_Function_uint Function
// + %old = OpVariable %_ptr_Function_uint Function %72
//   %few = OpVariable %_ptr_Function__arr_uint_SHORT Function
//   %many = OpVariable %_ptr_Function__arr_uint_LONG Function
// + %74 = OpIMul %uint %uint_1 %SHORT
// + %76 = OpULessThan %bool %74 %uint_257
// + %77 = OpUGreaterThanEqual %bool %74 %uint_257
// + OpSelectionMerge %79 None
// + OpBranchConditional %76 %78 %79
// + %78 = OpLabel
// + OpBranch %84
// + %84 = OpLabel
// + OpBranch %85
// + %85 = OpLabel
// + %86 = OpPhi %uint %uint_0 %84 %83 %81
// + %87 = OpULessThan %bool %86 %SHORT
// + OpLoopMerge %82 %81 Unroll
// + OpBranchConditional %87 %80 %82
// + %80 = OpLabel
// + %88 = OpAccessChain %_ptr_Function_uint %few %86
// + OpStore %88 %72
// + OpBranch %81
// + %81 = OpLabel
// + %83 = OpIAdd %uint %86 %uint_1
// + OpBranch %85
// + %82 = OpLabel
// + OpBranch %79
// + %79 = OpLabel
// + OpSelectionMerge %90 None
// + OpBranchConditional %77 %89 %90
// + %89 = OpLabel
// + OpBranch %95
// + %95 = OpLabel
// + OpBranch %96
// + %96 = OpLabel
// + %97 = OpPhi %uint %uint_0 %95 %94 %92
// + %98 = OpULessThan %bool %97 %SHORT
// + OpLoopMerge %93 %92 None
// + OpBranchConditional %98 %91 %93
// + %91 = OpLabel
// + %99 = OpAccessChain %_ptr_Function_uint %few %97
// + OpStore %99 %72
// + OpBranch %92
// + %92 = OpLabel
// + %94 = OpIAdd %uint %97 %uint_1
// + OpBranch %96
// + %93 = OpLabel
// + OpBranch %90
// + %90 = OpLabel
// + %100 = OpIMul %uint %uint_1 %LONG
// + %101 = OpULessThan %bool %100 %uint_257
// + %102 = OpUGreaterThanEqual %bool %100 %uint_257
// + OpSelectionMerge %104 None
// + OpBranchConditional %101 %103 %104
// + %103 = OpLabel
// + OpBranch %109
// + %109 = OpLabel
// + OpBranch %110
// + %110 = OpLabel
// + %111 = OpPhi %uint %uint_0 %109 %108 %106
// + %112 = OpULessThan %bool %111 %LONG
// + OpLoopMerge %107 %106 Unroll
// + OpBranchConditional %112 %105 %107
// + %105 = OpLabel
// + %113 = OpAccessChain %_ptr_Function_uint %many %111
// + OpStore %113 %72
// + OpBranch %106
// + %106 = OpLabel
// + %108 = OpIAdd %uint %111 %uint_1
// + OpBranch %110
// + %107 = OpLabel
// + OpBranch %104
// + %104 = OpLabel
// + OpSelectionMerge %115 None
// + OpBranchConditional %102 %114 %115
// + %114 = OpLabel
// + OpBranch %120
// + %120 = OpLabel
// + OpBranch %121
// + %121 = OpLabel
// + %122 = OpPhi %uint %uint_0 %120 %119 %117
// + %123 = OpULessThan %bool %122 %LONG
// + OpLoopMerge %118 %117 None
// + OpBranchConditional %123 %116 %118
// + %116 = OpLabel
// + %124 = OpAccessChain %_ptr_Function_uint %many %122
// + OpStore %124 %72
// + OpBranch %117
// + %117 = OpLabel
// + %119 = OpIAdd %uint %122 %uint_1
// + OpBranch %121
// + %118 = OpLabel
// + OpBranch %115
// + %115 = OpLabel
//   %17 = OpLoad %uint %i
//   %18 = OpUMod %uint %17 %SHORT
