//! refused no room
#version 450
layout(points) in;
layout(points, max_vertices = 256) out;
out gl_PerVertex { vec4 gl_Position; };
void main() {
    gl_Position = vec4(0);
    EmitVertex();
}
