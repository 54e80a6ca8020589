#version 450
layout(binding = 0) buffer B { uint u[16]; float f[16]; float o[]; };
layout(location = 0) flat out float given;
#define one (gl_VertexIndex == 2 ? f[0] : f[1])

//== a position
void main() {
    gl_Position = vec4(normalize(vec2(one)), 0, 1);  // undefined Normalize at 2 of 0.0,0.0 cure clamp-domains
    given = 1;
}
//== an infinite varying
void main() {
    gl_Position = vec4(0, 0, 0, 1);
    given = f[4] / one;  // nan OpFDiv at 2 of 2.0,0.0
}
//== a varying on one path
void main() {
    gl_Position = vec4(0, 0, 0, 1);
    if (one > 0) given = 1;  // uninitialized OpVariable at 2 cure zero-init
}
//== an index
void main() {
    vec2 corners[2] = vec2[](vec2(0), vec2(f[1]));
    gl_Position = vec4(corners[gl_VertexIndex], 0, 1);  // index OpLoad at 2 of 2,2 cure clamp-indices
    given = 1;
}
//== a loop
void main() {
    for (given = 0; given < 1; given += one) {}  // hang OpLoopMerge at 2 cure cap-loops
    gl_Position = vec4(0, 0, 0, 1);
}
