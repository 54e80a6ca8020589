// Reading it is not writing it.
//! pixels 1*8
//! fails-bare lavapipe
#version 450
layout(location = 0) flat out float given;
void main() {
    gl_Position = vec4(ivec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 4 - 1, 0, 1);
    given = gl_PointSize;
}

// Changes
//   %main = OpFunction %void None %3
//   %5 = OpLabel
// + %43 = OpAccessChain %_ptr_Output_float %_ %uint_1
// + OpStore %43 %float_1
//   %18 = OpLoad %int %gl_VertexIndex
//   %20 = OpBitwiseAnd %int %18 %int_1
