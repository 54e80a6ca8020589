//! pixels 7*8
#version 450
layout(triangles) in;
out gl_PerVertex { vec4 gl_Position; };
layout(location = 0) flat out float given;
void main() {
    gl_Position = vec4(gl_TessCoord.xy * 4 - 1, 0, 1);
    given = 7;
}

// Changes
// + OpCapability TessellationPointSize
// - OpEntryPoint TessellationEvaluation %main "main" %_ %gl_TessCoord %given
// + OpEntryPoint TessellationEvaluation %main "main" %_ %gl_TessCoord %given %gl_PointSize
// + OpDecorate %gl_PointSize BuiltIn PointSize
// + %gl_PointSize = OpVariable %_ptr_Output_float Output
//
//   %main = OpFunction %void None %3
//   %5 = OpLabel
// + OpStore %gl_PointSize %float_1
//   %17 = OpLoad %v3float %gl_TessCoord
//   %18 = OpVectorShuffle %v2float %17 %17 0 1
