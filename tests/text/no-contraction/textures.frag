// Also shows what the resources hold. The digits are layer 3, element 1, element 2, and a buffer's 21.
//! pixels 31221*8
#version 450
layout(set = 1, binding = 2) uniform sampler2DArray layered;
layout(set = 1, binding = 3) uniform sampler2D textures[4];
layout(set = 1, binding = 4) uniform texture2D images[4];
layout(set = 1, binding = 5) uniform sampler nearest;
layout(set = 1, binding = 6) buffer Storage { uint number; } storages[3];
layout(location = 0) in vec2 uv;
layout(location = 0) out float pixel;
void main() {
    pixel = texture(layered, vec3(uv, 3)).g * 1e4 + texture(textures[1], uv).g * 1e3
        + texture(sampler2D(images[2], nearest), uv).g * 100 + storages[1].number;
}

// Changes
// + OpDecorate %29 NoContraction
// + OpDecorate %45 NoContraction
// + OpDecorate %46 NoContraction
// + OpDecorate %63 NoContraction
// + OpDecorate %64 NoContraction
// + OpDecorate %75 NoContraction
