// Two signed bytes from a short, a word from four bytes, and a double's words without 64-bit integers.
//! buffer 0x02fe 0x04030201
//! values -1998 0x01020304 0x3ff00000
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_spirv_intrinsics : require
spirv_instruction(id = 124) uvec2 words_of(double x);
layout(binding = 0) buffer B { int pair; uint word, high; };
void main() {
    i8vec2 bytes = unpack8(int16_t(pair));
    high = words_of(double(word & 1)).y;
    pair = int(bytes.x) * 1000 + int(bytes.y);
    word = pack32(unpack8(word).wzyx);
}

// Changes
// + %ushort = OpTypeInt 16 0
// + %ushort_8 = OpConstant %ushort 8
// + %v2uchar = OpTypeVector %uchar 2
// + %uint_8 = OpConstant %uint 8
// + %uint_16 = OpConstant %uint 16
// + %uint_24 = OpConstant %uint 24
//
//   %18 = OpLoad %int %17
//   %20 = OpSConvert %short %18
// - %21 = OpBitcast %v2char %20
// + %56 = OpBitcast %ushort %20
// + %57 = OpUConvert %uchar %56
// + %59 = OpShiftRightLogical %ushort %56 %ushort_8
// + %60 = OpUConvert %uchar %59
// + %62 = OpCompositeConstruct %v2uchar %57 %60
// + %21 = OpBitcast %v2char %62
//   OpStore %bytes %21
//   %25 = OpAccessChain %_ptr_StorageBuffer_uint %_ %int_1
//
//   %28 = OpBitwiseAnd %uint %26 %uint_1
//   %30 = OpConvertUToF %double %28
// - %32 = OpBitcast %v2uint %30
// + %32 = OpExtInst %v2uint %1 UnpackDouble2x32 %30
//   %33 = OpCompositeExtract %uint %32 1
//   %34 = OpAccessChain %_ptr_StorageBuffer_uint %_ %int_2
//
//   %47 = OpAccessChain %_ptr_StorageBuffer_uint %_ %int_1
//   %48 = OpLoad %uint %47
// - %51 = OpBitcast %v4uchar %48
// + %65 = OpUConvert %uchar %48
// + %67 = OpShiftRightLogical %uint %48 %uint_8
// + %68 = OpUConvert %uchar %67
// + %70 = OpShiftRightLogical %uint %48 %uint_16
// + %71 = OpUConvert %uchar %70
// + %73 = OpShiftRightLogical %uint %48 %uint_24
// + %74 = OpUConvert %uchar %73
// + %51 = OpCompositeConstruct %v4uchar %65 %68 %71 %74
//   %52 = OpVectorShuffle %v4uchar %51 %51 3 2 1 0
// - %53 = OpBitcast %uint %52
// + %76 = OpCompositeExtract %uchar %52 0
// + %77 = OpUConvert %uint %76
// + %78 = OpCompositeExtract %uchar %52 1
// + %79 = OpUConvert %uint %78
// + %80 = OpShiftLeftLogical %uint %79 %uint_8
// + %81 = OpBitwiseOr %uint %77 %80
// + %82 = OpCompositeExtract %uchar %52 2
// + %83 = OpUConvert %uint %82
// + %84 = OpShiftLeftLogical %uint %83 %uint_16
// + %85 = OpBitwiseOr %uint %81 %84
// + %86 = OpCompositeExtract %uchar %52 3
// + %87 = OpUConvert %uint %86
// + %88 = OpShiftLeftLogical %uint %87 %uint_24
// + %53 = OpBitwiseOr %uint %85 %88
//   %54 = OpAccessChain %_ptr_StorageBuffer_uint %_ %int_1
//   OpStore %54 %53
