//! unchanged
#version 450
layout(location = 0) out float given;
void main() { given = gl_VertexIndex; }
