// Neither one lane that is too large nor a specialization constant is plainly in range.
//! constants 0=36
//! buffer 3 3 3
//! values 6 12 48
#version 450
layout(constant_id = 0) const uint BY = 1;
layout(binding = 0) buffer B { uvec2 x; uint y; };
void main() {
    x <<= uvec2(1, 34);
    y <<= BY;
}

// Changes
// + %uint_31 = OpConstant %uint 31
// + %29 = OpConstantComposite %v2uint %uint_31 %uint_31
//
//   %17 = OpAccessChain %_ptr_StorageBuffer_v2uint %_ %int_0
//   %18 = OpLoad %v2uint %17
// - %19 = OpShiftLeftLogical %v2uint %18 %15
// + %30 = OpBitwiseAnd %v2uint %15 %29
// + %19 = OpShiftLeftLogical %v2uint %18 %30
//   %20 = OpAccessChain %_ptr_StorageBuffer_v2uint %_ %int_0
//   OpStore %20 %19
//   %24 = OpAccessChain %_ptr_StorageBuffer_uint %_ %int_1
//   %25 = OpLoad %uint %24
// - %26 = OpShiftLeftLogical %uint %25 %BY
// + %32 = OpBitwiseAnd %uint %BY %uint_31
// + %26 = OpShiftLeftLogical %uint %25 %32
//   %27 = OpAccessChain %_ptr_StorageBuffer_uint %_ %int_1
//   OpStore %27 %26
