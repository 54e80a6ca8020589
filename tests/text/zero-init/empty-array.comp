// An array that specialization leaves empty. Mesa takes it, but crashes on its null constant.
// The validation layer, which is beneath lavapipe 25, objects to the input, and SwiftShader crashes on the type.
//! buffer 5 6
//! values 1
//! not-on lavapipe-25 swiftshader
#version 450
layout(constant_id = 0) const uint HEAD = 32;
const uint N = HEAD / 64;
layout(binding = 0) buffer B { uint words[]; };
uint global[N];
void main() {
    uint local[N], sum = 1;
    for (uint i = 0; i < N; i++) local[i] = global[i] = words[i];
    for (uint i = 0; i < N; i++) sum += local[i] + global[i];
    words[0] = sum;
}

// Changes
// + %67 = OpConstantNull %uint
// + %uint_257 = OpConstant %uint 257
//
//   %main = OpFunction %void None %3
//   %5 = OpLabel
// - %sum = OpVariable %_ptr_Function_uint Function
// - %i = OpVariable %_ptr_Function_uint Function
// + %sum = OpVariable %_ptr_Function_uint Function %67
// + %i = OpVariable %_ptr_Function_uint Function %67
//   %local = OpVariable %_ptr_Function__arr_uint_N Function
// - %i_0 = OpVariable %_ptr_Function_uint Function
// + %i_0 = OpVariable %_ptr_Function_uint Function %67
// + %68 = OpIMul %uint %uint_1 %N
// + %70 = OpULessThan %bool %68 %uint_257
// + %71 = OpUGreaterThanEqual %bool %68 %uint_257
// + OpSelectionMerge %73 None
// + OpBranchConditional %70 %72 %73
// + %72 = OpLabel
// + OpBranch %78
// + %78 = OpLabel
// + OpBranch %79
// + %79 = OpLabel
// + %80 = OpPhi %uint %uint_0 %78 %77 %75
// + %81 = OpULessThan %bool %80 %N
// + OpLoopMerge %76 %75 Unroll
// + OpBranchConditional %81 %74 %76
// + %74 = OpLabel
// + %82 = OpAccessChain %_ptr_Function_uint %local %80
// + OpStore %82 %67
// + OpBranch %75
// + %75 = OpLabel
// + %77 = OpIAdd %uint %80 %uint_1
// + OpBranch %79
// + %76 = OpLabel
// + OpBranch %73
// + %73 = OpLabel
// + OpSelectionMerge %84 None
// + OpBranchConditional %71 %83 %84
// + %83 = OpLabel
// + OpBranch %89
// + %89 = OpLabel
// + OpBranch %90
// + %90 = OpLabel
// + %91 = OpPhi %uint %uint_0 %89 %88 %86
// + %92 = OpULessThan %bool %91 %N
// + OpLoopMerge %87 %86 None
// + OpBranchConditional %92 %85 %87
// + %85 = OpLabel
// + %93 = OpAccessChain %_ptr_Function_uint %local %91
// + OpStore %93 %67
// + OpBranch %86
// + %86 = OpLabel
// + %88 = OpIAdd %uint %91 %uint_1
// + OpBranch %90
// + %87 = OpLabel
// + OpBranch %84
// + %84 = OpLabel
// + %94 = OpIMul %uint %uint_1 %N
// + %95 = OpULessThan %bool %94 %uint_257
// + %96 = OpUGreaterThanEqual %bool %94 %uint_257
// + OpSelectionMerge %98 None
// + OpBranchConditional %95 %97 %98
// + %97 = OpLabel
// + OpBranch %103
// + %103 = OpLabel
// + OpBranch %104
// + %104 = OpLabel
// + %105 = OpPhi %uint %uint_0 %103 %102 %100
// + %106 = OpULessThan %bool %105 %N
// + OpLoopMerge %101 %100 Unroll
// + OpBranchConditional %106 %99 %101
// + %99 = OpLabel
// + %107 = OpAccessChain %_ptr_Private_uint %global %105
// + OpStore %107 %67
// + OpBranch %100
// + %100 = OpLabel
// + %102 = OpIAdd %uint %105 %uint_1
// + OpBranch %104
// + %101 = OpLabel
// + OpBranch %98
// + %98 = OpLabel
// + OpSelectionMerge %109 None
// + OpBranchConditional %96 %108 %109
// + %108 = OpLabel
// + OpBranch %114
// + %114 = OpLabel
// + OpBranch %115
// + %115 = OpLabel
// + %116 = OpPhi %uint %uint_0 %114 %113 %111
// + %117 = OpULessThan %bool %116 %N
// + OpLoopMerge %112 %111 None
// + OpBranchConditional %117 %110 %112
// + %110 = OpLabel
// + %118 = OpAccessChain %_ptr_Private_uint %global %116
// + OpStore %118 %67
// + OpBranch %111
// + %111 = OpLabel
// + %113 = OpIAdd %uint %116 %uint_1
// + OpBranch %115
// + %112 = OpLabel
// + OpBranch %109
// + %109 = OpLabel
//   OpStore %sum %uint_1
//   OpStore %i %uint_0
