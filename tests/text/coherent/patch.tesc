//! unchanged
#version 450
layout(vertices = 3) out;
void main() { barrier(); }
