// The coordinate is made in the branch. Lavapipe computes it for skipped pixels too, so it is right bare.
//! pixels 3.0 9.0 3.0 9.0 3.0 9.0 3.0 9.0
#version 450
layout(location = 0) in vec2 uv;
layout(location = 1) in vec4 place;
layout(location = 0) out float colour;
layout(set = 1, binding = 1) uniform sampler2D levels;
void main() {
    colour = 9;
    vec2 coordinate = vec2(100);
    if (int(place.x) % 2 == 0) {
        coordinate = uv * 2;
        colour = texture(levels, coordinate).r;
    }
}

// Changes
//   %26 = OpSMod %int %24 %int_2
//   %29 = OpIEqual %bool %26 %int_0
// + %45 = OpLoad %v2float %uv
// + %46 = OpVectorTimesScalar %v2float %45 %float_2
// + %47 = OpCompositeExtract %float %46 0
// + %48 = OpCompositeExtract %float %46 1
// + %49 = OpCompositeConstruct %v2float %47 %48
// + %50 = OpDPdx %v2float %49
// + %51 = OpDPdy %v2float %49
//   OpSelectionMerge %31 None
//   OpBranchConditional %29 %30 %31
//
//   %41 = OpLoad %38 %levels
//   %42 = OpLoad %v2float %coordinate
// - %43 = OpImageSampleImplicitLod %v4float %41 %42
// + %43 = OpImageSampleExplicitLod %v4float %41 %42 Grad %50 %51
//   %44 = OpCompositeExtract %float %43 0
//   OpStore %colour %44
