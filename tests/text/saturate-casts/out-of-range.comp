//! buffer -5.0 3e10
//! values _ _ 0 0x7fffffff
//! fails-bare lavapipe-22
#version 450
layout(binding = 0) buffer B { float negative, huge; uint low; int high; };
void main() {
    low = uint(negative);
    high = int(huge);
}

// Changes
// + %float_0 = OpConstant %float 0
// + %bool = OpTypeBool
// + %float_4_2949673e_09 = OpConstant %float 4.2949673e+09
// + %uint_4294967295 = OpConstant %uint 4294967295
// + %float_n2_14748365e_09 = OpConstant %float -2.14748365e+09
// + %float_2_14748365e_09 = OpConstant %float 2.14748365e+09
// + %int_n2147483648 = OpConstant %int -2147483648
// + %int_2147483647 = OpConstant %int 2147483647
//
//   %15 = OpAccessChain %_ptr_StorageBuffer_float %_ %int_0
//   %16 = OpLoad %float %15
// - %17 = OpConvertFToU %uint %16
// + %29 = OpFOrdGreaterThan %bool %16 %float_0
// + %31 = OpFOrdLessThan %bool %16 %float_4_2949673e_09
// + %32 = OpLogicalAnd %bool %29 %31
// + %33 = OpSelect %float %32 %16 %float_0
// + %34 = OpConvertFToU %uint %33
// + %35 = OpFOrdGreaterThanEqual %bool %16 %float_4_2949673e_09
// + %17 = OpSelect %uint %35 %uint_4294967295 %34
//   %19 = OpAccessChain %_ptr_StorageBuffer_uint %_ %int_2
//   OpStore %19 %17
//   %22 = OpAccessChain %_ptr_StorageBuffer_float %_ %int_1
//   %23 = OpLoad %float %22
// - %24 = OpConvertFToS %int %23
// + %39 = OpFOrdGreaterThan %bool %23 %float_n2_14748365e_09
// + %41 = OpFOrdLessThan %bool %23 %float_2_14748365e_09
// + %42 = OpLogicalAnd %bool %39 %41
// + %43 = OpSelect %float %42 %23 %float_0
// + %44 = OpConvertFToS %int %43
// + %45 = OpFOrdLessThanEqual %bool %23 %float_n2_14748365e_09
// + %47 = OpSelect %int %45 %int_n2147483648 %44
// + %48 = OpFOrdGreaterThanEqual %bool %23 %float_2_14748365e_09
// + %24 = OpSelect %int %48 %int_2147483647 %47
//   %26 = OpAccessChain %_ptr_StorageBuffer_int %_ %int_3
//   OpStore %26 %24
