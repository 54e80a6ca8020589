#version 450
// The shader reads back what it wrote. tests/games/stages.rs looks at the depths themselves.
//! pixels -0.5 0.5 1.5 2.5 -0.5 0.5 1.5 2.5
layout(location = 0) out float pixel;
void main() {
    gl_FragDepth = gl_FragCoord.x - 1;
    pixel = gl_FragDepth;
    if (gl_FragCoord.y < 1) return;
    gl_FragDepth = 2;
}

// Changes
// + %float_0 = OpConstant %float 0
//
//   OpBranchConditional %25 %26 %27
//   %26 = OpLabel
// + %30 = OpLoad %float %gl_FragDepth
// + %32 = OpExtInst %float %1 NClamp %30 %float_0 %float_1
// + OpStore %gl_FragDepth %32
//   OpReturn
//   %27 = OpLabel
//   OpStore %gl_FragDepth %float_2
// + %33 = OpLoad %float %gl_FragDepth
// + %34 = OpExtInst %float %1 NClamp %33 %float_0 %float_1
// + OpStore %gl_FragDepth %34
//   OpReturn
//   OpFunctionEnd
