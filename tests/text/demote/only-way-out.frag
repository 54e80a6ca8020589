//! unchanged
#version 450
layout(location = 1) in vec4 place;
layout(location = 0) out float pixel;
void main() {
    pixel = dFdx(place.x);
    while (true) {
        if (++pixel > 3) discard;
    }
}
