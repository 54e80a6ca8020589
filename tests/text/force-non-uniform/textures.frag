// Each column has its own texture.
//! pixels 0.0 1.0 2.0 3.0 0.0 1.0 2.0 3.0
//! fails-bare lavapipe
//! not-on lavapipe-22
#version 450
layout(location = 0) in vec2 uv;
layout(location = 1) in vec4 place;
layout(location = 0) out float colour;
layout(set = 1, binding = 3) uniform sampler2D textures[4];
void main() {
    colour = texture(textures[int(place.x)], uv).g;
}

// Changes
// + OpCapability ShaderNonUniform
// + OpCapability SampledImageArrayNonUniformIndexing
// + OpExtension "SPV_EXT_descriptor_indexing"
// + OpDecorate %26 NonUniform
// + OpDecorate %27 NonUniform
// + OpDecorate %35 NonUniform
//
//   %22 = OpLoad %float %21
//   %24 = OpConvertFToS %int %22
// - %26 = OpAccessChain %_ptr_UniformConstant_10 %textures %24
// + %35 = OpCopyObject %int %24
// + %26 = OpAccessChain %_ptr_UniformConstant_10 %textures %35
//   %27 = OpLoad %10 %26
//   %31 = OpLoad %v2float %uv
