// The left pixel of each quad goes, and the right one still finds level 2.
//! pixels -1 2 -1 2 -1 2 -1 2
//! fails-bare
#version 450
layout(set = 1, binding = 1) uniform sampler2D levels;
layout(location = 0) in vec2 uv;
layout(location = 1) in vec4 place;
layout(location = 0) out float pixel;
void main() {
    vec2 at = vec2(0);
    if (place.x >= 0) {
        if (int(place.x) % 2 == 0) discard;
        at = uv;
    }
    pixel = texture(levels, at).x;
}

// Changes
// + OpCapability DemoteToHelperInvocation
// + OpExtension "SPV_EXT_demote_to_helper_invocation"
//
//   OpBranchConditional %31 %32 %33
//   %32 = OpLabel
// - OpKill
// + OpDemoteToHelperInvocation
// + OpBranch %33
//   %33 = OpLabel
//   %37 = OpLoad %v2float %uv
