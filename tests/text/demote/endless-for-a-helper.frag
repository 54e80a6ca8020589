// Only the discard keeps a step of 0 from the second loop. The first is over by then.
//! spirv 1.6
//! pixels -1 12 6 4 -1 12 6 4
#version 450
#extension GL_EXT_terminate_invocation : require
layout(location = 1) in vec4 place;
layout(location = 0) out float pixel;
void check(int step) {
    if (step != 0) return;
    terminateInvocation;
}
void main() {
    int step = 0;
    while (step + 1 < place.x) step++;
    check(step);
    int turns = 0;
    for (int i = 0; i < 12; i += step) turns++;
    pixel = turns * dFdy(place.y);
}

// Changes
// + OpCapability DemoteToHelperInvocation
// + OpExtension "SPV_EXT_demote_to_helper_invocation"
// - OpEntryPoint Fragment %main "main" %place %pixel
// + OpEntryPoint Fragment %main "main" %place %pixel %71
// + %69 = OpConstantNull %uint
// + %_ptr_Private_uint = OpTypePointer Private %uint
// + %71 = OpVariable %_ptr_Private_uint Private %69
// + %uint_4096 = OpConstant %uint 4096
//
//   %59 = OpIAdd %int %58 %57
//   OpStore %i %59
// - OpBranch %47
// + %74 = OpLoad %uint %71
// + %75 = OpExtInst %uint %1 UMin %74 %uint_1
// + %76 = OpIAdd %uint %74 %75
// + OpStore %71 %76
// + %78 = OpULessThan %bool %76 %uint_4096
// + OpBranchConditional %78 %47 %49
//   %49 = OpLabel
//   %62 = OpLoad %int %turns
//
//   OpReturn
//   %17 = OpLabel
// - OpTerminateInvocation
// + OpDemoteToHelperInvocation
// + %72 = OpLoad %uint %71
// + %73 = OpBitwiseOr %uint %72 %uint_1
// + OpStore %71 %73
// + OpReturn
//   OpFunctionEnd
