//! unchanged
#version 450
layout(triangles) in;
void main() { gl_Position = vec4(gl_TessLevelOuter[0]); }
