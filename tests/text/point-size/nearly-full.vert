#version 450
out gl_PerVertex { vec4 gl_Position; };
layout(location = 10) out vec2 last[4];
void main() { gl_Position = vec4(last[0] = vec2(0), 0, 1); }

// Changes
// - OpEntryPoint Vertex %main "main" %_ %last
// + OpEntryPoint Vertex %main "main" %_ %last %gl_PointSize
// + OpDecorate %gl_PointSize BuiltIn PointSize
// + %_ptr_Output_float = OpTypePointer Output %float
// + %gl_PointSize = OpVariable %_ptr_Output_float Output
//
//   %main = OpFunction %void None %3
//   %5 = OpLabel
// + OpStore %gl_PointSize %float_1
//   %22 = OpAccessChain %_ptr_Output_v2float %last %int_0
//   OpStore %22 %20
