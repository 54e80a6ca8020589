// Specialized lengths, matrices, vectors and structs, in every storage class but the buffer's.
//! constants 0=3
//! buffer 9
//! values 9 5 8.0 4 6 _
//! fails-bare
#version 450
layout(constant_id = 0) const uint N = 1;
layout(binding = 0) buffer B { uint far, words[]; };
struct Cell { uint unused; uvec2 pairs[2]; };
shared Cell cells[N];
mat2 matrix;
uint last_of(uvec3 v) { return (v + 1)[far]; }
void main() {
    cells[N - 1].pairs[1].y = 5;
    words[0] = cells[far].pairs[far][far];
    matrix = mat2(2, 4, 6, 8);
    words[1] = floatBitsToUint(matrix[far][far]);
    words[2] = last_of(uvec3(1, 2, 3));
    words[far / 3] = 6;
}

// Changes
//   %5 = OpLabel
//   %param = OpVariable %_ptr_Function_v3uint Function
// - %41 = OpAccessChain %_ptr_Workgroup_uint %cells %37 %int_1 %int_1 %uint_1
// + %83 = OpISub %uint %N %uint_1
// + %84 = OpExtInst %uint %1 UMin %37 %83
// + %41 = OpAccessChain %_ptr_Workgroup_uint %cells %84 %int_1 %int_1 %uint_1
//   OpStore %41 %uint_5
//   %42 = OpAccessChain %_ptr_StorageBuffer_uint %_ %int_0
//
//   %46 = OpAccessChain %_ptr_StorageBuffer_uint %_ %int_0
//   %47 = OpLoad %uint %46
// - %48 = OpAccessChain %_ptr_Workgroup_uint %cells %43 %int_1 %45 %47
// + %85 = OpISub %uint %N %uint_1
// + %86 = OpExtInst %uint %1 UMin %43 %85
// + %87 = OpExtInst %uint %1 UMin %45 %uint_1
// + %88 = OpExtInst %uint %1 UMin %47 %uint_1
// + %48 = OpAccessChain %_ptr_Workgroup_uint %cells %86 %int_1 %87 %88
//   %49 = OpLoad %uint %48
//   %50 = OpAccessChain %_ptr_StorageBuffer_uint %_ %int_1 %int_0
//
//   %65 = OpAccessChain %_ptr_StorageBuffer_uint %_ %int_0
//   %66 = OpLoad %uint %65
// - %68 = OpAccessChain %_ptr_Private_float %matrix %64 %66
// + %89 = OpExtInst %uint %1 UMin %64 %uint_1
// + %90 = OpExtInst %uint %1 UMin %66 %uint_1
// + %68 = OpAccessChain %_ptr_Private_float %matrix %89 %90
//   %69 = OpLoad %float %68
//   %70 = OpBitcast %uint %69
//
//   %24 = OpAccessChain %_ptr_StorageBuffer_uint %_ %int_0
//   %25 = OpLoad %uint %24
// - %26 = OpVectorExtractDynamic %uint %16 %25
// + %91 = OpExtInst %uint %1 UMin %25 %uint_2
// + %26 = OpVectorExtractDynamic %uint %16 %91
//   OpReturnValue %26
//   OpFunctionEnd
