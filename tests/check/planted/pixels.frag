#version 450
#extension GL_EXT_demote_to_helper_invocation : require
layout(binding = 0) buffer B { uint u[16]; float f[16]; float o[]; };
layout(set = 1, binding = 1) uniform sampler2D picture;
layout(set = 1, binding = 3) uniform sampler2D textures[4];
layout(location = 0) in vec2 uv;
layout(location = 0) out float pixel;
// It is 0 at pixel 2,1, and 1 at the others.
#define one (ivec2(gl_FragCoord) == ivec2(2, 1) ? f[0] : f[1])

//== sqrt
void main() {
    pixel = sqrt(one + f[3]) * texture(picture, uv).x;  // undefined Sqrt at 2,1 of -0.25 times 1 cure clamp-domains
}
//== a NaN in a coordinate
void main() {
    float x = one / one;  // nan OpFDiv at 2,1 cure clamp-domains
    pixel = textureLod(picture, vec2(x), 0).x;
}
//== a NaN decides a discard
void main() {
    float x = one / one;  // nan OpFDiv at 2,1 cure clamp-domains
    if (!(x > 0)) discard;
    pixel = 1;
}
//== an output on one path
void main() {
    if (one > 0) pixel = 1;  // uninitialized OpVariable at 2,1 times 1 cure zero-init
}
//== outputs that have no attachment
layout(location = 1) out vec4 normal;
layout(location = 2) out float spare;
void main() {
    spare = one / one;
    pixel = 1;
}
//== an output that nothing writes
void main() {  // uninitialized OpVariable times 8 cure zero-init
}
//== a local
void main() {
    float shadow;
    if (one > 0) shadow = 1;
    pixel = shadow;  // uninitialized OpLoad at 2,1 cure zero-init
}
//== an index
void main() {
    float two[2] = float[](uv.x, uv.y);
    pixel = two[one > 0 ? 1 : 2];  // index OpLoad at 2,1 of 2,2 cure clamp-indices
}
//== a varying texture
void main() {
    pixel = texture(textures[int(gl_FragCoord.x)], uv).y;  // non-uniform OpImageSampleImplicitLod cure force-non-uniform
}
//== a loop
void main() {
    pixel = 0;
    while (pixel < 1)  // hang OpLoopMerge at 2,1 cure cap-loops
        pixel += one;
}
//== overwritten, discarded or demoted
void main() {
    pixel = one / one;
    if (one == 0 && u[0] == 0) discard;
    if (gl_FragCoord.x < 1) demote;
    if (gl_FragCoord.y < 1) return;
    pixel = fwidth(uv.x);
}
