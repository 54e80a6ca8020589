#version 450
// The gradients are another value's, or are swapped, or the sample is in a branch.
//! unchanged
layout(location = 0) in vec2 uv;
layout(location = 0) out float pixel;
layout(set = 1, binding = 1) uniform sampler2D picture;
void main() {
    vec2 at = uv, across = dFdx(at), down = dFdy(at);
    at = fract(at * 3);
    pixel = textureGrad(picture, at, across, down).x + textureGrad(picture, uv, down, across).x;
    if (uv.x > 0.1) pixel += textureGrad(picture, uv, across, down).x;
}
