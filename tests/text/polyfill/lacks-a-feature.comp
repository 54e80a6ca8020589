//! refused f32 Cos(f32) needs Float64
#version 450
layout(binding = 0) buffer B { float x; };
void main() { x = cos(x); }
