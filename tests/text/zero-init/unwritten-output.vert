//! pixels 0*8
//! fails-bare lavapipe-25 lavapipe-26
#version 450
layout(set = 1, binding = 0) uniform Material { uint number; } materials[4];
layout(location = 0) flat out float given;
void main() {
    gl_Position = vec4(ivec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 4 - 1, 0, 1);
    float number = materials[0].number;
    if (gl_InstanceIndex > 0) given = number;
}
