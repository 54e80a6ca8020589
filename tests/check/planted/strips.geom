#version 450
layout(binding = 0) buffer B { uint u[16]; float f[16]; float o[]; };
layout(triangles) in;
layout(triangle_strip, max_vertices = 3) out;
layout(location = 0) flat out float given;

//== one vertex of three
void main() {
    for (int i = 0; i < 3; i++) {
        gl_Position = gl_in[i].gl_Position;
        given = f[i] / f[i];  // nan OpFDiv of 0.0,0.0 cure clamp-domains
        EmitVertex();
    }
}
//== all is well
void main() {
    for (int i = 0; i < 3; i++) {
        gl_Position = gl_in[i].gl_Position;
        given = f[i];
        EmitVertex();
    }
}
