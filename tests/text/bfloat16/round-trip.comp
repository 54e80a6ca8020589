// bfloat16 has 258 and 260. 259 lies midway, and goes to the even one.
//! buffer 259.0
//! values 260.0
//! fails-bare
#version 450
#extension GL_EXT_bfloat16 : require
layout(binding = 0) buffer B { float x; };
void main() { x = float(bfloat16_t(x)); }

// Changes
// - OpCapability Float16
// - OpCapability BFloat16TypeKHR
// - OpExtension "SPV_KHR_bfloat16"
// + OpCapability Int16
// - %bfloat16 = OpTypeFloat 16 BFloat16KHR
// + %ushort = OpTypeInt 16 0
// + %uint = OpTypeInt 32 0
// + %uint_2147483647 = OpConstant %uint 2147483647
// + %uint_16 = OpConstant %uint 16
// + %uint_1 = OpConstant %uint 1
// + %uint_32767 = OpConstant %uint 32767
// + %uint_32640 = OpConstant %uint 32640
// + %uint_2139095041 = OpConstant %uint 2139095041
// + %bool = OpTypeBool
// + %uint_32704 = OpConstant %uint 32704
// + %uint_32768 = OpConstant %uint 32768
//
//   %13 = OpAccessChain %_ptr_StorageBuffer_float %_ %int_0
//   %14 = OpLoad %float %13
// - %16 = OpFConvert %bfloat16 %14
// - %17 = OpFConvert %float %16
// + %20 = OpBitcast %uint %14
// + %22 = OpBitwiseAnd %uint %20 %uint_2147483647
// + %24 = OpShiftRightLogical %uint %22 %uint_16
// + %26 = OpBitwiseAnd %uint %24 %uint_1
// + %27 = OpIAdd %uint %22 %26
// + %29 = OpIAdd %uint %27 %uint_32767
// + %30 = OpShiftRightLogical %uint %29 %uint_16
// + %32 = OpExtInst %uint %1 UMin %30 %uint_32640
// + %35 = OpUGreaterThanEqual %bool %22 %uint_2139095041
// + %37 = OpSelect %uint %35 %uint_32704 %32
// + %38 = OpShiftRightLogical %uint %20 %uint_16
// + %40 = OpBitwiseAnd %uint %38 %uint_32768
// + %41 = OpBitwiseOr %uint %37 %40
// + %43 = OpUConvert %ushort %41
// + %16 = OpCopyObject %ushort %43
// + %45 = OpUConvert %uint %16
// + %46 = OpShiftLeftLogical %uint %45 %uint_16
// + %17 = OpBitcast %float %46
//   %18 = OpAccessChain %_ptr_StorageBuffer_float %_ %int_0
//   OpStore %18 %17
