#version 450
layout(binding = 0) buffer B { uint u[16]; float f[16]; float o[]; };
layout(vertices = 3) out;

//== a factor
void main() {
    float x = f[gl_InvocationID ^ 1];
    gl_TessLevelOuter[gl_InvocationID] = x / x;  // nan OpFDiv at 0,1 cure clamp-domains
    gl_TessLevelInner[0] = 1;
}
