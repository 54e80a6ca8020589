//! pixels 0*8
//! fails-bare lavapipe-25 lavapipe-26
#version 450
layout(set = 1, binding = 0) uniform Material { uint number; } materials[4];
layout(location = 0) flat out float given;
void main() {
    gl_Position = vec4(ivec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 4 - 1, 0, 1);
    float number = materials[0].number;
    if (gl_InstanceIndex > 0) given = number;
}

// Changes
// - %given = OpVariable %_ptr_Output_float Output
// + %59 = OpConstantNull %float
// + %given = OpVariable %_ptr_Output_float Output %59
// + %60 = OpConstantNull %float
//
//   %main = OpFunction %void None %3
//   %5 = OpLabel
// - %number = OpVariable %_ptr_Function_float Function
// + %number = OpVariable %_ptr_Function_float Function %60
//   %18 = OpLoad %int %gl_VertexIndex
//   %20 = OpBitwiseAnd %int %18 %int_1
