// As a translator writes it: after a discard, from a register whose other lanes cannot be known.
//! pixels -1.0 4.0 -1.0 4.0 -1.0 4.0 -1.0 4.0
#version 450
layout(location = 0) in vec2 uv;
layout(location = 1) in vec4 place;
layout(location = 0) out float colour;
layout(set = 1, binding = 1) uniform sampler2D levels;
vec4 r0;
void main() {
    r0.w = 4;
    if (int(place.x) % 2 == 0) discard;
    r0.z = textureLod(levels, uv, 0).r;
    r0.xy = uv * r0.ww;
    colour = texture(levels, r0.xy).r;
}

// Changes
//   %24 = OpSMod %int %22 %int_2
//   %27 = OpIEqual %bool %24 %int_0
// + %61 = OpLoad %v2float %uv
// + %62 = OpLoad %v4float %r0
// + %63 = OpCompositeExtract %float %62 3
// + %64 = OpCompositeConstruct %v2float %63 %63
// + %65 = OpFMul %v2float %61 %64
// + %66 = OpCompositeExtract %float %65 0
// + %67 = OpCompositeExtract %float %65 1
// + %68 = OpCompositeConstruct %v2float %66 %67
// + %69 = OpDPdx %v2float %68
// + %70 = OpDPdy %v2float %68
//   OpSelectionMerge %29 None
//   OpBranchConditional %27 %28 %29
//
//   %57 = OpLoad %v4float %r0
//   %58 = OpVectorShuffle %v2float %57 %57 0 1
// - %59 = OpImageSampleImplicitLod %v4float %56 %58
// + %59 = OpImageSampleExplicitLod %v4float %56 %58 Grad %69 %70
//   %60 = OpCompositeExtract %float %59 0
//   OpStore %colour %60
