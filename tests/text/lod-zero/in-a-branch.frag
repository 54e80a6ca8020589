// The sample in uniform flow keeps its level, 2.
//! pixels 20.0 29.0 20.0 29.0 20.0 29.0 20.0 29.0
//! fails-bare lavapipe
#version 450
layout(location = 0) in vec2 uv;
layout(location = 1) in vec4 place;
layout(location = 0) out float colour;
layout(set = 1, binding = 1) uniform sampler2D levels;
void main() {
    colour = 10 * texture(levels, uv).r;
    if (int(place.x) % 2 == 0) colour += textureOffset(levels, uv, ivec2(1), 1.0).r;
    else colour += 9;
}

// Changes
// + %float_0 = OpConstant %float 0
//
//   %39 = OpLoad %11 %levels
//   %40 = OpLoad %v2float %uv
// - %45 = OpImageSampleImplicitLod %v4float %39 %40 Bias|ConstOffset %float_1 %43
// + %45 = OpImageSampleExplicitLod %v4float %39 %40 Lod|ConstOffset %float_0 %43
//   %46 = OpCompositeExtract %float %45 0
//   %47 = OpLoad %float %colour
