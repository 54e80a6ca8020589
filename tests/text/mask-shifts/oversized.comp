// LLPC made poison of a shift by 32 or more. Mesa wraps the count of its own accord.
//! buffer 0x80000005
//! values _ 0x400000a2
//! fails-bare swiftshader
#version 450
layout(binding = 0) buffer B { uint x, result; };
void main() {
    uint amount = 32u + (x & 7u);
    uint by = 33u;
    result = (x << amount) ^ (x >> by);
}

// Changes
// + %uint_31 = OpConstant %uint 31
//
//   %25 = OpLoad %uint %24
//   %26 = OpLoad %uint %amount
// - %27 = OpShiftLeftLogical %uint %25 %26
// + %35 = OpBitwiseAnd %uint %26 %uint_31
// + %27 = OpShiftLeftLogical %uint %25 %35
//   %28 = OpAccessChain %_ptr_StorageBuffer_uint %_ %int_0
//   %29 = OpLoad %uint %28
//   %30 = OpLoad %uint %by
// - %31 = OpShiftRightLogical %uint %29 %30
// + %37 = OpBitwiseAnd %uint %30 %uint_31
// + %31 = OpShiftRightLogical %uint %29 %37
//   %32 = OpBitwiseXor %uint %27 %31
//   %33 = OpAccessChain %_ptr_StorageBuffer_uint %_ %int_1
