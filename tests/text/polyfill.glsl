// For the files in polyfill/. Each function differs from its instruction, so that a call shows.
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require

const uint DIGITS[4] = {3, 1, 4, 1};
uint sum_of_digits(uint count) {
    uint sum = 0;
    for (uint i = 0; i < count; i++) sum += DIGITS[i];
    return sum;
}
uint OpBitReverse(uint x) { return sum_of_digits(x); }

float Sin(float x) { return sin(x) + 10; }
vec2 Sin(const vec2 x) { return x + 20; }
float after_Sin(float sine) { return sine + 100; }

int after_OpSDiv(int quotient, int x) { return quotient * 1000 + x; }
vec2 after_OpImageQueryLod(vec2 lod) { return lod + 5; }
float Cos(float x) { return float(double(x) + 1); }

void main() {}
