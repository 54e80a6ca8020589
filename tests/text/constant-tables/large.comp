// Bare, lavapipe 22.3 takes seconds over these seven copies of a table.
//! buffer 0
//! values 0 61
//! fails-bare lavapipe-22
#version 450
layout(local_size_x = 8) in;
layout(binding = 0) buffer B { uint zero, result; };
#define FOUR(F, k) F(k) F(k + 1) F(k + 2) F(k + 3)
#define SIXTEEN(F, k) FOUR(F, k) FOUR(F, k + 4) FOUR(F, k + 8) FOUR(F, k + 12)
#define ROW(F, k) SIXTEEN(F, k) SIXTEEN(F, k + 16) SIXTEEN(F, k + 32) SIXTEEN(F, k + 48)
#define SQUARE(k) ((k) * (k)) % 251,
const uint T[256] = { ROW(SQUARE, 0) ROW(SQUARE, 64) ROW(SQUARE, 128) ROW(SQUARE, 192) };
void main() {
    uint i = zero + gl_LocalInvocationIndex;
    uint sum = T[i + 1] + T[i + 2] + T[i + 3] + T[i + 4] + T[i + 5] + T[i + 16] + T[i + 250];
    if (i == 0) result = sum;
}

// Changes
// - OpName %indexable "indexable"
// - OpName %indexable_0 "indexable"
// - OpName %indexable_1 "indexable"
// - OpName %indexable_2 "indexable"
// - OpName %indexable_3 "indexable"
// - OpName %indexable_4 "indexable"
// - OpName %indexable_5 "indexable"
// + %_ptr_Private__arr_uint_uint_256 = OpTypePointer Private %_arr_uint_uint_256
// + %207 = OpVariable %_ptr_Private__arr_uint_uint_256 Private %150
// + %_ptr_Private_uint = OpTypePointer Private %uint
//
//   %i = OpVariable %_ptr_Function_uint Function
//   %sum = OpVariable %_ptr_Function_uint Function
// - %indexable = OpVariable %_ptr_Function__arr_uint_uint_256 Function
// - %indexable_0 = OpVariable %_ptr_Function__arr_uint_uint_256 Function
// - %indexable_1 = OpVariable %_ptr_Function__arr_uint_uint_256 Function
// - %indexable_2 = OpVariable %_ptr_Function__arr_uint_uint_256 Function
// - %indexable_3 = OpVariable %_ptr_Function__arr_uint_uint_256 Function
// - %indexable_4 = OpVariable %_ptr_Function__arr_uint_uint_256 Function
// - %indexable_5 = OpVariable %_ptr_Function__arr_uint_uint_256 Function
//   %15 = OpAccessChain %_ptr_StorageBuffer_uint %_ %int_0
//   %16 = OpLoad %uint %15
//
//   %151 = OpLoad %uint %i
//   %152 = OpIAdd %uint %151 %uint_1
// - OpStore %indexable %150
// - %155 = OpAccessChain %_ptr_Function_uint %indexable %152
// + %155 = OpAccessChain %_ptr_Private_uint %207 %152
//   %156 = OpLoad %uint %155
//   %157 = OpLoad %uint %i
//   %159 = OpIAdd %uint %157 %uint_2
// - OpStore %indexable_0 %150
// - %161 = OpAccessChain %_ptr_Function_uint %indexable_0 %159
// + %161 = OpAccessChain %_ptr_Private_uint %207 %159
//   %162 = OpLoad %uint %161
//   %163 = OpIAdd %uint %156 %162
//   %164 = OpLoad %uint %i
//   %165 = OpIAdd %uint %164 %uint_3
// - OpStore %indexable_1 %150
// - %167 = OpAccessChain %_ptr_Function_uint %indexable_1 %165
// + %167 = OpAccessChain %_ptr_Private_uint %207 %165
//   %168 = OpLoad %uint %167
//   %169 = OpIAdd %uint %163 %168
//   %170 = OpLoad %uint %i
//   %171 = OpIAdd %uint %170 %uint_4
// - OpStore %indexable_2 %150
// - %173 = OpAccessChain %_ptr_Function_uint %indexable_2 %171
// + %173 = OpAccessChain %_ptr_Private_uint %207 %171
//   %174 = OpLoad %uint %173
//   %175 = OpIAdd %uint %169 %174
//   %176 = OpLoad %uint %i
//   %177 = OpIAdd %uint %176 %uint_5
// - OpStore %indexable_3 %150
// - %179 = OpAccessChain %_ptr_Function_uint %indexable_3 %177
// + %179 = OpAccessChain %_ptr_Private_uint %207 %177
//   %180 = OpLoad %uint %179
//   %181 = OpIAdd %uint %175 %180
//   %182 = OpLoad %uint %i
//   %183 = OpIAdd %uint %182 %uint_16
// - OpStore %indexable_4 %150
// - %185 = OpAccessChain %_ptr_Function_uint %indexable_4 %183
// + %185 = OpAccessChain %_ptr_Private_uint %207 %183
//   %186 = OpLoad %uint %185
//   %187 = OpIAdd %uint %181 %186
//   %188 = OpLoad %uint %i
//   %190 = OpIAdd %uint %188 %uint_250
// - OpStore %indexable_5 %150
// - %192 = OpAccessChain %_ptr_Function_uint %indexable_5 %190
// + %192 = OpAccessChain %_ptr_Private_uint %207 %190
//   %193 = OpLoad %uint %192
//   %194 = OpIAdd %uint %187 %193
