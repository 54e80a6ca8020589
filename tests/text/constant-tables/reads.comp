// Two reads share one table. An array that is written, or passed on, stays.
//! buffer 1 2
//! values 10 18
#version 450
layout(binding = 0) buffer B { uint words[]; };
const uvec2 TABLE[3] = {{0, 1}, {4, 5}, {8, 9}};
void bump(inout uvec2 table[3]) { table[2].y++; }
void main() {
    uint i = words[0], j = words[1];
    words[0] = TABLE[i].y + TABLE[j - 1][i];
    uvec2 written[3] = TABLE, passed[3] = TABLE;
    written[j].y--;
    bump(passed);
    words[1] = written[2].y + passed[j].y;
}

// Changes
// - OpName %indexable "indexable"
// - OpName %indexable_0 "indexable"
// + %_ptr_Private__arr_v2uint_uint_3 = OpTypePointer Private %_arr_v2uint_uint_3
// + %74 = OpVariable %_ptr_Private__arr_v2uint_uint_3 Private %43
// + %_ptr_Private_uint = OpTypePointer Private %uint
//
//   %i = OpVariable %_ptr_Function_uint Function
//   %j = OpVariable %_ptr_Function_uint Function
// - %indexable = OpVariable %_ptr_Function__arr_v2uint_uint_3 Function
// - %indexable_0 = OpVariable %_ptr_Function__arr_v2uint_uint_3 Function
//   %written = OpVariable %_ptr_Function__arr_v2uint_uint_3 Function
//   %passed = OpVariable %_ptr_Function__arr_v2uint_uint_3 Function
//
//   OpStore %j %34
//   %44 = OpLoad %uint %i
// - OpStore %indexable %43
// - %46 = OpAccessChain %_ptr_Function_uint %indexable %44 %uint_1
// + %46 = OpAccessChain %_ptr_Private_uint %74 %44 %uint_1
//   %47 = OpLoad %uint %46
//   %48 = OpLoad %uint %j
//   %49 = OpISub %uint %48 %uint_1
//   %50 = OpLoad %uint %i
// - OpStore %indexable_0 %43
// - %52 = OpAccessChain %_ptr_Function_uint %indexable_0 %49 %50
// + %52 = OpAccessChain %_ptr_Private_uint %74 %49 %50
//   %53 = OpLoad %uint %52
//   %54 = OpIAdd %uint %47 %53
