//! unchanged
#version 450
void sometimes() { if (gl_VertexIndex == 0) gl_PointSize = 4; }
void main() { sometimes(); }
