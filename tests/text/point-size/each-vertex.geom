//! pixels 7*8
#version 450
layout(triangles) in;
layout(triangle_strip, max_vertices = 3) out;
layout(location = 0) flat out float given;
void emit(int i) {
    gl_Position = gl_in[i].gl_Position;
    given = 7;
    EmitVertex();
}
void main() { for (int i = 0; i < 3; i++) emit(i); }

// Changes
// + OpCapability GeometryPointSize
// + %float_1 = OpConstant %float 1
//
//   OpStore %31 %29
//   OpStore %given %float_7
// + %51 = OpAccessChain %_ptr_Output_float %_ %uint_1
// + OpStore %51 %float_1
//   OpEmitVertex
//   OpReturn
