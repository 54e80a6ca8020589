// Each looks counted, and would take minutes or never end. The first uses up the turns.
//! passes cap-loops=3
//! constants 0=0
//! buffer -1 0*8
//! values -1 3 1*7
//! fails-bare
#version 450
layout(constant_id = 0) const uint STEP = 1;
layout(binding = 0) buffer B { uint garbage, turns[]; };
void undo(inout uint i) { i--; }
void main() {
    for (uint i = 0; i < garbage; i++) turns[0]++;
    for (uint i = 0; i < 8; i += STEP) turns[1]++;
    for (uint i = 8; i >= 0; i--) turns[2]++;
    for (uint i = 0; i < 0xfffffff0u; i++) turns[3]++;
    for (uint i = 1; i < 8; i++) { turns[4]++; undo(i); }
    for (uint i = 0; i < 8;) { turns[5]++; if (garbage == 0) i++; }
    for (int i = int(garbage) << 31; i < 8; i++) turns[6]++;
    for (uint i = 0; i < 8 || garbage != 0; i++) turns[7]++;
}

// Changes
// + %163 = OpConstantNull %uint
// + %_ptr_Private_uint = OpTypePointer Private %uint
// + %165 = OpVariable %_ptr_Private_uint Private %163
// + %uint_3 = OpConstant %uint 3
//
//   %38 = OpIAdd %uint %37 %int_1
//   OpStore %i_0 %38
// - OpBranch %18
// + %166 = OpLoad %uint %165
// + %167 = OpIAdd %uint %166 %uint_1
// + OpStore %165 %167
// + %169 = OpULessThan %bool %167 %uint_3
// + OpBranchConditional %169 %18 %20
//   %20 = OpLabel
//   OpStore %i_1 %uint_0
//
//   %53 = OpIAdd %uint %52 %STEP
//   OpStore %i_1 %53
// - OpBranch %40
// + %170 = OpLoad %uint %165
// + %171 = OpIAdd %uint %170 %uint_1
// + OpStore %165 %171
// + %172 = OpULessThan %bool %171 %uint_3
// + OpBranchConditional %172 %40 %42
//   %42 = OpLabel
//   OpStore %i_2 %uint_8
//
//   %67 = OpISub %uint %66 %int_1
//   OpStore %i_2 %67
// - OpBranch %55
// + %173 = OpLoad %uint %165
// + %174 = OpIAdd %uint %173 %uint_1
// + OpStore %165 %174
// + %175 = OpULessThan %bool %174 %uint_3
// + OpBranchConditional %175 %55 %57
//   %57 = OpLabel
//   OpStore %i_3 %uint_0
//
//   %82 = OpIAdd %uint %81 %int_1
//   OpStore %i_3 %82
// - OpBranch %69
// + %176 = OpLoad %uint %165
// + %177 = OpIAdd %uint %176 %uint_1
// + OpStore %165 %177
// + %178 = OpULessThan %bool %177 %uint_3
// + OpBranchConditional %178 %69 %71
//   %71 = OpLabel
//   OpStore %i_4 %uint_1
//
//   %101 = OpIAdd %uint %100 %int_1
//   OpStore %i_4 %101
// - OpBranch %85
// + %179 = OpLoad %uint %165
// + %180 = OpIAdd %uint %179 %uint_1
// + OpStore %165 %180
// + %181 = OpULessThan %bool %180 %uint_3
// + OpBranchConditional %181 %85 %87
//   %87 = OpLabel
//   OpStore %i_5 %uint_0
//
//   OpBranch %106
//   %106 = OpLabel
// - OpBranch %103
// + %182 = OpLoad %uint %165
// + %183 = OpIAdd %uint %182 %uint_1
// + OpStore %165 %183
// + %184 = OpULessThan %bool %183 %uint_3
// + OpBranchConditional %184 %103 %105
//   %105 = OpLabel
//   %123 = OpAccessChain %_ptr_StorageBuffer_uint %_ %int_0
//
//   %141 = OpIAdd %int %140 %int_1
//   OpStore %i_6 %141
// - OpBranch %128
// + %185 = OpLoad %uint %165
// + %186 = OpIAdd %uint %185 %uint_1
// + OpStore %165 %186
// + %187 = OpULessThan %bool %186 %uint_3
// + OpBranchConditional %187 %128 %130
//   %130 = OpLabel
//   OpStore %i_7 %uint_0
//
//   %162 = OpIAdd %uint %161 %int_1
//   OpStore %i_7 %162
// - OpBranch %143
// + %188 = OpLoad %uint %165
// + %189 = OpIAdd %uint %188 %uint_1
// + OpStore %165 %189
// + %190 = OpULessThan %bool %189 %uint_3
// + OpBranchConditional %190 %143 %145
//   %145 = OpLabel
//   OpReturn
