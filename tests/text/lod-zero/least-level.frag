#version 450
#extension GL_ARB_sparse_texture_clamp : require
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;
layout(set = 1, binding = 1) uniform sampler2D levels;
void main() { if (uv.x < 1) colour = textureOffsetClampARB(levels, uv, ivec2(1), 3.0); }

// Changes
//   %27 = OpLoad %24 %levels
//   %28 = OpLoad %v2float %uv
// - %34 = OpImageSampleImplicitLod %v4float %27 %28 ConstOffset|MinLod %32 %float_3
// + %34 = OpImageSampleExplicitLod %v4float %27 %28 Lod|ConstOffset %float_3 %32
//   OpStore %colour %34
//   OpBranch %19
