// Afterwards no index into the block is a variable. Its words are 10, 11...
//! pixels 33.0*8
#version 450
layout(set = 1, binding = 0) uniform U { uvec4 lamp[4]; } u[4];
layout(location = 0) flat out float sum;
void main() {
    uint total = 0;
    for (uint k = 0; k < 4; k++) if ((11 >> k & 1) != 0) total += u[1].lamp[k].x;
    sum = float(total);
    gl_Position = vec4(gl_VertexIndex == 1 ? 3 : -1, gl_VertexIndex == 2 ? 3 : -1, 0, 1);
}
