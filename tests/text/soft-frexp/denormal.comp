// 3 * 2^-149 is 0.75 * 2^-147.
//! buffer 3
//! values 0.75 -147
//! fails-bare lavapipe
#version 450
layout(binding = 0) buffer B { float x; int exponent; };
void main() { x = frexp(x, exponent); }

// Changes
// + %uint = OpTypeInt 32 0
// + %uint_2147483648 = OpConstant %uint 2147483648
// + %uint_2147483647 = OpConstant %uint 2147483647
// + %uint_23 = OpConstant %uint 23
// + %uint_0 = OpConstant %uint 0
// + %bool = OpTypeBool
// + %uint_255 = OpConstant %uint 255
// + %uint_8388607 = OpConstant %uint 8388607
// + %uint_1056964608 = OpConstant %uint 1056964608
// + %uint_126 = OpConstant %uint 126
//
//   %14 = OpLoad %float %13
//   %17 = OpAccessChain %_ptr_StorageBuffer_int %_ %int_1
// - %18 = OpExtInst %B %1 FrexpStruct %14
// + %23 = OpBitcast %uint %14
// + %25 = OpBitwiseAnd %uint %23 %uint_2147483648
// + %27 = OpBitwiseAnd %uint %23 %uint_2147483647
// + %28 = OpExtInst %uint %1 FindUMsb %27
// + %30 = OpISub %uint %uint_23 %28
// + %32 = OpExtInst %uint %1 SMax %30 %uint_0
// + %33 = OpShiftLeftLogical %uint %27 %32
// + %34 = OpShiftRightLogical %uint %33 %uint_23
// + %36 = OpSGreaterThanEqual %bool %28 %uint_0
// + %38 = OpULessThan %bool %34 %uint_255
// + %39 = OpISub %uint %34 %32
// + %41 = OpBitwiseAnd %uint %33 %uint_8388607
// + %42 = OpLogicalAnd %bool %36 %38
// + %44 = OpBitwiseOr %uint %41 %uint_1056964608
// + %46 = OpISub %uint %39 %uint_126
// + %47 = OpSelect %uint %42 %46 %uint_0
// + %48 = OpBitwiseOr %uint %44 %25
// + %49 = OpSelect %uint %42 %48 %23
// + %50 = OpBitcast %float %49
// + %51 = OpBitcast %int %47
// + %18 = OpCompositeConstruct %B %50 %51
//   %19 = OpCompositeExtract %int %18 1
//   OpStore %17 %19
