// Depth is no colour.
//! buffer NaN -3.0 inf 0xffc00001
//! pixels 0 -3 inf 0 0 -3 inf 0
//! fails-bare lavapipe
#version 450
layout(binding = 0) buffer B { float given[4]; };
layout(location = 0) out vec4 colour;
void main() {
    colour.r = given[int(gl_FragCoord.x)];
    gl_FragDepth = given[1];
}

// Changes
// + %uint_2147483647 = OpConstant %uint 2147483647
// + %uint_2139095041 = OpConstant %uint 2139095041
// + %bool = OpTypeBool
// + %float_0 = OpConstant %float 0
//
//   %27 = OpLoad %float %26
//   %29 = OpAccessChain %_ptr_Output_float %colour %uint_0
// - OpStore %29 %27
// + %34 = OpBitcast %uint %27
// + %36 = OpBitwiseAnd %uint %34 %uint_2147483647
// + %39 = OpUGreaterThanEqual %bool %36 %uint_2139095041
// + %41 = OpSelect %float %39 %float_0 %27
// + OpStore %29 %41
//   %32 = OpAccessChain %_ptr_StorageBuffer_float %_ %int_0 %int_1
//   %33 = OpLoad %float %32
