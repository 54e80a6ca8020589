// Each operand is outside its domain, and the last is inside.
//! buffer -0.25 0.0 2.0
//! values 0.0 0.0 1.0 1.0 1.0 0.0 0.0 0.0 0.0 0.0 0.5 1.0 0.0 1.0 0.5
//! fails-bare lavapipe
#version 450
layout(binding = 0) buffer B { float v[]; };
void main() {
    float negative = v[0], zero = v[1], two = v[2];
    v[0] = sqrt(negative);
    v[1] = pow(negative, two);
    v[2] = float(abs(pow(zero, zero) - 1) < 0.001);
    v[3] = float(log2(negative) < -100 && log2(negative) > -200 && inversesqrt(zero) < 1e30);
    v[4] = float(asin(two) > 1.57 && acos(-two) > 3.14);
    v[5] = normalize(vec3(zero)).y;
    v[6] = round(atan(zero, zero));
    v[7] = zero / zero;
    v[8] = mod(two, zero);
    v[9] = clamp(negative, two, zero);
    v[10] = smoothstep(two, zero, 1.0);
    v[11] = smoothstep(zero, zero, two);
    v[12] = smoothstep(zero, zero, negative);
    v[13] = normalize(vec2(zero, two)).y;
    v[14] = sqrt(-negative);
}
