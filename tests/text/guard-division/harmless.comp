//! unchanged
#version 450
layout(binding = 0) buffer B { uint x; int y; };
void main() {
    x = x / 0xffffffffu + x % 10u;
    y = y / -2;
}
