#version 450
//! refused too few free locations
layout(location = 14) out vec4 last;
void main() { last = vec4(1); gl_ClipDistance[0] = 1; }
