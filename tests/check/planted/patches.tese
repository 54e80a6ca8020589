#version 450
layout(binding = 0) buffer B { uint u[16]; float f[16]; float o[]; };
layout(triangles) in;
layout(location = 0) flat out float given;

//== a power
void main() {
    gl_Position = vec4(gl_TessCoord.xy * 4 - 1, 0, 1);
    given = pow(gl_TessCoord.x - 0.5, f[4]);  // undefined Pow of -0.5,2.0 cure clamp-domains
}
