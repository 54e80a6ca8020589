//! buffer 7 0 0x80000000 -1
//! values _*4 -1 -1 -1 -1 0x80000000 0
//! fails-bare lavapipe
#version 450
layout(binding = 0) buffer B { int x, zero, least, minus_one, results[]; };
void main() {
    results[0] = int(uint(x) / uint(zero));
    results[1] = int(uint(x) % uint(zero));
    results[2] = x / zero;
    results[3] = x % zero;
    results[4] = least / minus_one;
    results[5] = least % minus_one;
}

// Changes
// + %uint_0 = OpConstant %uint 0
// + %bool = OpTypeBool
// + %uint_1 = OpConstant %uint 1
// + %uint_4294967295 = OpConstant %uint 4294967295
// + %int_n2147483648 = OpConstant %int -2147483648
// + %int_n1 = OpConstant %int -1
//
//   %20 = OpLoad %int %19
//   %21 = OpBitcast %uint %20
// - %22 = OpUDiv %uint %17 %21
// + %63 = OpIEqual %bool %21 %uint_0
// + %65 = OpSelect %uint %63 %uint_1 %21
// + %66 = OpUDiv %uint %17 %65
// + %22 = OpSelect %uint %63 %uint_4294967295 %66
//   %23 = OpBitcast %int %22
//   %24 = OpAccessChain %_ptr_StorageBuffer_int %_ %int_4 %int_0
//
//   %29 = OpLoad %int %28
//   %30 = OpBitcast %uint %29
// - %31 = OpUMod %uint %27 %30
// + %69 = OpIEqual %bool %30 %uint_0
// + %70 = OpSelect %uint %69 %uint_1 %30
// + %71 = OpUMod %uint %27 %70
// + %31 = OpSelect %uint %69 %uint_4294967295 %71
//   %32 = OpBitcast %int %31
//   %33 = OpAccessChain %_ptr_StorageBuffer_int %_ %int_4 %int_1
//
//   %37 = OpAccessChain %_ptr_StorageBuffer_int %_ %int_1
//   %38 = OpLoad %int %37
// - %39 = OpSDiv %int %36 %38
// + %73 = OpIEqual %bool %38 %int_0
// + %75 = OpIEqual %bool %36 %int_n2147483648
// + %77 = OpIEqual %bool %38 %int_n1
// + %78 = OpLogicalAnd %bool %75 %77
// + %79 = OpLogicalOr %bool %73 %78
// + %80 = OpSelect %int %79 %int_1 %38
// + %81 = OpSDiv %int %36 %80
// + %39 = OpSelect %int %73 %int_n1 %81
//   %40 = OpAccessChain %_ptr_StorageBuffer_int %_ %int_4 %int_2
//   OpStore %40 %39
//
//   %44 = OpAccessChain %_ptr_StorageBuffer_int %_ %int_1
//   %45 = OpLoad %int %44
// - %46 = OpSMod %int %43 %45
// + %83 = OpIEqual %bool %45 %int_0
// + %84 = OpIEqual %bool %43 %int_n2147483648
// + %85 = OpIEqual %bool %45 %int_n1
// + %86 = OpLogicalAnd %bool %84 %85
// + %87 = OpLogicalOr %bool %83 %86
// + %88 = OpSelect %int %87 %int_1 %45
// + %89 = OpSMod %int %43 %88
// + %46 = OpSelect %int %83 %int_n1 %89
//   %47 = OpAccessChain %_ptr_StorageBuffer_int %_ %int_4 %int_3
//   OpStore %47 %46
//
//   %50 = OpAccessChain %_ptr_StorageBuffer_int %_ %int_3
//   %51 = OpLoad %int %50
// - %52 = OpSDiv %int %49 %51
// + %91 = OpIEqual %bool %51 %int_0
// + %92 = OpIEqual %bool %49 %int_n2147483648
// + %93 = OpIEqual %bool %51 %int_n1
// + %94 = OpLogicalAnd %bool %92 %93
// + %95 = OpLogicalOr %bool %91 %94
// + %96 = OpSelect %int %95 %int_1 %51
// + %97 = OpSDiv %int %49 %96
// + %52 = OpSelect %int %91 %int_n1 %97
//   %53 = OpAccessChain %_ptr_StorageBuffer_int %_ %int_4 %int_4
//   OpStore %53 %52
//
//   %57 = OpAccessChain %_ptr_StorageBuffer_int %_ %int_3
//   %58 = OpLoad %int %57
// - %59 = OpSMod %int %56 %58
// + %99 = OpIEqual %bool %58 %int_0
// + %100 = OpIEqual %bool %56 %int_n2147483648
// + %101 = OpIEqual %bool %58 %int_n1
// + %102 = OpLogicalAnd %bool %100 %101
// + %103 = OpLogicalOr %bool %99 %102
// + %104 = OpSelect %int %103 %int_1 %58
// + %105 = OpSMod %int %56 %104
// + %59 = OpSelect %int %99 %int_n1 %105
//   %60 = OpAccessChain %_ptr_StorageBuffer_int %_ %int_4 %int_5
//   OpStore %60 %59
