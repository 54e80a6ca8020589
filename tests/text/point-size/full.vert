// Fifteen locations and the position are the 64 components that every device has.
//! refused its vertex shader may have no room
#version 450
out gl_PerVertex { vec4 gl_Position; };
layout(location = 11) out vec2 last[4];
void main() { gl_Position = vec4(last[0] = vec2(0), 0, 1); }
