// Each pixel reads the buffer that it chose.
//! pixels 10..14*2
//! fails-bare lavapipe-25 lavapipe-26
//! not-on lavapipe-22
#version 450
#extension GL_EXT_nonuniform_qualifier : require
layout(set = 1, binding = 0) uniform Material { uint number; } materials[4];
layout(location = 0) out float pixel;
uint number_of(int material) { return materials[material].number; }
void main() { pixel = number_of(nonuniformEXT(int(gl_FragCoord.x))); }

// Changes
// + OpDecorate %21 NonUniform
// + OpDecorate %40 NonUniform
//
//   %12 = OpLabel
//   %18 = OpLoad %int %material
// - %21 = OpAccessChain %_ptr_Uniform_uint %materials %18 %int_0
// + %40 = OpCopyObject %int %18
// + %21 = OpAccessChain %_ptr_Uniform_uint %materials %40 %int_0
//   %22 = OpLoad %uint %21
//   OpReturnValue %22
