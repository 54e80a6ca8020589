//! without features
//! unchanged
#version 450
layout(triangles, point_mode) in;
void main() { gl_Position = vec4(gl_TessCoord, 1); }
