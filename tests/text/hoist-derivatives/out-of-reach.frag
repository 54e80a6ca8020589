// One sample is in uniform flow. The others' coordinates come from a loop and from one of two paths,
// so nothing is hoisted, and the call is not inlined either.
//! unchanged
#version 450
layout(location = 0) in vec2 uv;
layout(location = 0) out float colour;
layout(set = 1, binding = 1) uniform sampler2D levels;
float level(vec2 at) { return texture(levels, at).r; }
void main() {
    colour = texture(levels, uv).r;
    for (vec2 at = uv; at.x < 1; at *= 2) colour += level(at);
    if (uv.y < 1) {
        vec2 at = uv;
        if (uv.x < 1) at *= 2;
        colour += level(at);
    }
}
