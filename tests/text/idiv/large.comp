// 0xfffffffe is 3 * 0x55555554 + 2, and 7 * 0x24924924 + 2.
//! buffer 0xfffffffe 3
//! values _ _ 0x55555554 0x24924924
#version 450
layout(binding = 0) buffer B { uint x, y, by_variable, by_constant; };
void main() {
    by_variable = x / y;
    by_constant = x / 7;
}

// Changes
// + %float = OpTypeFloat 32
// + %float_1 = OpConstant %float 1
// + %float_4_2949632e_09 = OpConstant %float 4.2949632e+09
// + %_struct_36 = OpTypeStruct %uint %uint
// + %bool = OpTypeBool
// + %uint_1 = OpConstant %uint 1
// + %uint_4294967294 = OpConstant %uint 4294967294
// + %uint_2454267026 = OpConstant %uint 2454267026
// + %uint_2 = OpConstant %uint 2
//
//   %17 = OpAccessChain %_ptr_StorageBuffer_uint %_ %int_1
//   %18 = OpLoad %uint %17
// - %19 = OpUDiv %uint %15 %18
// + %29 = OpConvertUToF %float %18
// + %30 = OpFDiv %float %float_1 %29
// + %32 = OpFMul %float %30 %float_4_2949632e_09
// + %33 = OpConvertFToU %uint %32
// + %34 = OpSNegate %uint %18
// + %35 = OpIMul %uint %34 %33
// + %37 = OpUMulExtended %_struct_36 %33 %35
// + %38 = OpCompositeExtract %uint %37 0
// + %39 = OpCompositeExtract %uint %37 1
// + %40 = OpIAdd %uint %33 %39
// + %41 = OpUMulExtended %_struct_36 %15 %40
// + %42 = OpCompositeExtract %uint %41 0
// + %43 = OpCompositeExtract %uint %41 1
// + %44 = OpIMul %uint %43 %18
// + %45 = OpISub %uint %15 %44
// + %46 = OpISub %uint %45 %18
// + %47 = OpExtInst %uint %1 UMin %45 %46
// + %49 = OpUGreaterThanEqual %bool %45 %18
// + %51 = OpIAdd %uint %43 %uint_1
// + %52 = OpSelect %uint %49 %51 %43
// + %53 = OpUGreaterThanEqual %bool %47 %18
// + %54 = OpIAdd %uint %52 %uint_1
// + %19 = OpSelect %uint %53 %54 %52
//   %20 = OpAccessChain %_ptr_StorageBuffer_uint %_ %int_2
//   OpStore %20 %19
//   %22 = OpAccessChain %_ptr_StorageBuffer_uint %_ %int_0
//   %23 = OpLoad %uint %22
// - %25 = OpUDiv %uint %23 %uint_7
// + %57 = OpExtInst %uint %1 UMin %23 %uint_4294967294
// + %58 = OpIAdd %uint %57 %uint_1
// + %60 = OpUMulExtended %_struct_36 %58 %uint_2454267026
// + %61 = OpCompositeExtract %uint %60 0
// + %62 = OpCompositeExtract %uint %60 1
// + %25 = OpShiftRightLogical %uint %62 %uint_2
//   %26 = OpAccessChain %_ptr_StorageBuffer_uint %_ %int_3
//   OpStore %26 %25
