// OpSMod takes the divisor's sign.
//! buffer -7 3
//! values _ _ 2 1
//! fails-bare lavapipe-22 lavapipe-25
#version 450
layout(binding = 0) buffer B { int x, y, by_variable, by_power_of_two; };
void main() {
    by_variable = x % y;
    by_power_of_two = x % 4;
}

// Changes
// + %uint = OpTypeInt 32 0
// + %bool = OpTypeBool
// + %uint_0 = OpConstant %uint 0
//
//   %16 = OpAccessChain %_ptr_StorageBuffer_int %_ %int_1
//   %17 = OpLoad %int %16
// - %18 = OpSMod %int %14 %17
// + %26 = OpExtInst %int %1 SAbs %14
// + %28 = OpBitcast %uint %26
// + %29 = OpExtInst %int %1 SAbs %17
// + %30 = OpBitcast %uint %29
// + %31 = OpUMod %uint %28 %30
// + %33 = OpSLessThan %bool %14 %int_0
// + %34 = OpSNegate %uint %31
// + %35 = OpSelect %uint %33 %34 %31
// + %36 = OpBitwiseXor %int %14 %17
// + %37 = OpSLessThan %bool %36 %int_0
// + %39 = OpINotEqual %bool %35 %uint_0
// + %40 = OpLogicalAnd %bool %37 %39
// + %41 = OpIAdd %uint %35 %17
// + %42 = OpSelect %uint %40 %41 %35
// + %18 = OpBitcast %int %42
//   %19 = OpAccessChain %_ptr_StorageBuffer_int %_ %int_2
//   OpStore %19 %18
//   %21 = OpAccessChain %_ptr_StorageBuffer_int %_ %int_0
//   %22 = OpLoad %int %21
// - %24 = OpSMod %int %22 %int_4
// + %24 = OpBitwiseAnd %int %22 %int_3
//   %25 = OpAccessChain %_ptr_StorageBuffer_int %_ %int_3
//   OpStore %25 %24
