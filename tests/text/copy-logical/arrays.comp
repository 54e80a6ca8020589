// A short array is spelled out, and a long one left to the driver.
//! spirv 1.5
#version 450
struct Row { vec2 few[2]; uint many[2000]; };
layout(binding = 0) buffer B { Row stored; uint result; };
void main() {
    Row row = stored;
    result = row.many[result];
}

// Changes
//   %25 = OpAccessChain %_ptr_StorageBuffer_Row_0 %_ %int_0
//   %26 = OpLoad %Row_0 %25
// - %27 = OpCopyLogical %Row %26
// + %36 = OpCompositeExtract %_arr_v2float_uint_2_0 %26 0
// + %37 = OpCompositeExtract %v2float %36 0
// + %38 = OpCompositeExtract %v2float %36 1
// + %39 = OpCompositeConstruct %_arr_v2float_uint_2 %37 %38
// + %40 = OpCompositeExtract %_arr_uint_uint_2000_0 %26 1
// + %41 = OpCopyLogical %_arr_uint_uint_2000 %40
// + %27 = OpCompositeConstruct %Row %39 %41
//   OpStore %row %27
//   %30 = OpAccessChain %_ptr_StorageBuffer_uint %_ %int_1
