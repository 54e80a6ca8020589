//! buffer NaN
//! pixels -1*8
#version 450
layout(vertices = 3) out;
layout(binding = 0) readonly buffer B { float given; };
void main() {
    for (int i = 0; i < 3; i++) gl_TessLevelOuter[i] = given;
}

// Changes
// + %uint_1098907648 = OpConstant %uint 1098907648
// + %uint_1040187393 = OpConstant %uint 1040187393
// + %float_16 = OpConstant %float 16
//
//   %31 = OpLoad %float %30
//   %33 = OpAccessChain %_ptr_Output_float %gl_TessLevelOuter %25
// - OpStore %33 %31
// + %37 = OpBitcast %uint %31
// + %39 = OpISub %uint %37 %uint_1098907648
// + %41 = OpULessThan %bool %39 %uint_1040187393
// + %43 = OpSelect %float %41 %float_16 %31
// + OpStore %33 %43
//   OpBranch %13
//   %13 = OpLabel
