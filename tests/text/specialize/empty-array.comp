// No plain constant may give an array no elements, so its length stays an operation.
#version 450
layout(constant_id = 0) const uint HEAD = 32;
uint nothing[HEAD / 64];
void main() {}

// Changes
// - OpDecorate %HEAD SpecId 0
// - %HEAD = OpSpecConstant %uint 32
// + %HEAD = OpConstant %uint 32
// - %9 = OpSpecConstantOp %uint UDiv %HEAD %uint_64
// - %_arr_uint_9 = OpTypeArray %uint %9
// - %_ptr_Private__arr_uint_9 = OpTypePointer Private %_arr_uint_9
// - %nothing = OpVariable %_ptr_Private__arr_uint_9 Private
// + %uint_0 = OpConstant %uint 0
// + %13 = OpSpecConstantOp %uint BitwiseOr %uint_0 %uint_0
// + %_arr_uint_13 = OpTypeArray %uint %13
// + %_ptr_Private__arr_uint_13 = OpTypePointer Private %_arr_uint_13
// + %nothing = OpVariable %_ptr_Private__arr_uint_13 Private
