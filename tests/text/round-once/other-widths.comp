//! unchanged
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(binding = 0) buffer B { double x; float y; };
void main() {
    y = float(x) + float(float16_t(y));
    x = double(float16_t(y));
}
