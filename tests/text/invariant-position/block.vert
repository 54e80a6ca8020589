//! pixels 7*8
#version 450
layout(location = 0) flat out float given;
void main() {
    gl_Position = vec4(ivec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 4 - 1, 0, 1);
    given = 7;
}

// Changes
// + OpMemberDecorate %gl_PerVertex 0 Invariant
