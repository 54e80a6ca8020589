// E4M3 has 18 and 20. 19 lies midway, and goes to the even one.
//! buffer 19.0
//! values 20.0
//! fails-bare
#version 450
#extension GL_EXT_float_e4m3 : require
layout(binding = 0) buffer B { float x; };
void main() { x = float(floate4m3_t(x)); }

// Changes
// - OpCapability Float8EXT
// - OpExtension "SPV_EXT_float8"
// + OpCapability Int8
// - %fp8e4m3 = OpTypeFloat 8 Float8E4M3EXT
// + %uchar = OpTypeInt 8 0
// + %uint = OpTypeInt 32 0
// + %uint_2147483647 = OpConstant %uint 2147483647
// + %uint_20 = OpConstant %uint 20
// + %uint_1 = OpConstant %uint 1
// + %uint_3288858623 = OpConstant %uint 3288858623
// + %float_512 = OpConstant %float 512
// + %uint_1015021568 = OpConstant %uint 1015021568
// + %bool = OpTypeBool
// + %uint_127 = OpConstant %uint 127
// + %uint_24 = OpConstant %uint 24
// + %uint_128 = OpConstant %uint 128
// + %uint_1006632960 = OpConstant %uint 1006632960
// + %float_2 = OpConstant %float 2
// + %float_n0_015625 = OpConstant %float -0.015625
// + %uint_2143289344 = OpConstant %uint 2143289344
// + %uint_2147483648 = OpConstant %uint 2147483648
//
//   %13 = OpAccessChain %_ptr_StorageBuffer_float %_ %int_0
//   %14 = OpLoad %float %13
// - %16 = OpFConvert %fp8e4m3 %14
// - %17 = OpFConvert %float %16
// + %20 = OpBitcast %uint %14
// + %22 = OpBitwiseAnd %uint %20 %uint_2147483647
// + %24 = OpShiftRightLogical %uint %22 %uint_20
// + %26 = OpBitwiseAnd %uint %24 %uint_1
// + %27 = OpIAdd %uint %22 %26
// + %29 = OpIAdd %uint %27 %uint_3288858623
// + %30 = OpShiftRightLogical %uint %29 %uint_20
// + %31 = OpBitcast %float %22
// + %33 = OpFMul %float %31 %float_512
// + %34 = OpExtInst %float %1 RoundEven %33
// + %35 = OpConvertFToU %uint %34
// + %38 = OpULessThan %bool %22 %uint_1015021568
// + %39 = OpSelect %uint %38 %35 %30
// + %41 = OpExtInst %uint %1 UMin %39 %uint_127
// + %43 = OpShiftRightLogical %uint %20 %uint_24
// + %45 = OpBitwiseAnd %uint %43 %uint_128
// + %46 = OpBitwiseOr %uint %41 %45
// + %48 = OpUConvert %uchar %46
// + %16 = OpCopyObject %uchar %48
// + %50 = OpUConvert %uint %16
// + %51 = OpBitwiseAnd %uint %50 %uint_127
// + %52 = OpShiftLeftLogical %uint %51 %uint_20
// + %54 = OpIAdd %uint %52 %uint_1006632960
// + %55 = OpBitcast %float %54
// + %58 = OpExtInst %float %1 Fma %55 %float_2 %float_n0_015625
// + %59 = OpExtInst %float %1 FMin %55 %58
// + %60 = OpBitcast %uint %59
// + %62 = OpUGreaterThanEqual %bool %51 %uint_127
// + %63 = OpSelect %uint %62 %uint_2143289344 %60
// + %64 = OpShiftLeftLogical %uint %50 %uint_24
// + %66 = OpBitwiseAnd %uint %64 %uint_2147483648
// + %67 = OpBitwiseOr %uint %63 %66
// + %17 = OpBitcast %float %67
//   %18 = OpAccessChain %_ptr_StorageBuffer_float %_ %int_0
//   OpStore %18 %17
