// What follows the switch was unreachable.
//! pixels -1 -1 1 -1 -1 -1 1 -1
//! fails-bare
#version 450
layout(location = 1) in vec4 place;
layout(location = 0) out float pixel;
float pick(int column) {
    switch (column) {
    case 2: return place.x;
    default: discard;
    }
}
void main() {
    pick(int(place.x));
    pixel = dFdx(place.x);
}

// Changes
// + OpCapability DemoteToHelperInvocation
// + OpExtension "SPV_EXT_demote_to_helper_invocation"
// + %39 = OpConstantNull %float
//
//   OpSwitch %13 %15 2 %14
//   %15 = OpLabel
// - OpKill
// + OpDemoteToHelperInvocation
// + OpBranch %16
//   %14 = OpLabel
//   %23 = OpAccessChain %_ptr_Input_float %place %uint_0
//
//   OpReturnValue %24
//   %16 = OpLabel
// - OpUnreachable
// + OpReturnValue %39
//   OpFunctionEnd
