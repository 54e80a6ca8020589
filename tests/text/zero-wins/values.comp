// The last has no zero.
//! buffer 0.0 0x7f800000 NaN 2.0
//! values 0.0 0.0 4.0 2.0 2.0 2.0 0.0 4.0
//! fails-bare lavapipe
#version 450
layout(binding = 0) buffer B { float v[]; };
void main() {
    float zero = v[0], endless = v[1], nan = v[2], two = v[3];
    v[0] = zero * endless;
    v[1] = nan * zero;
    v[2] = dot(vec3(zero, nan, two), vec3(endless, zero, two));
    v[3] = fma(endless, zero, two);
    v[4] = mix(two, endless, zero);
    v[5] = mix(nan, two, two - 1);
    v[6] = (vec2(two, endless) * zero).y;
    v[7] = two * two;
}
