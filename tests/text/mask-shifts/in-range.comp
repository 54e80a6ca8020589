//! unchanged
#version 450
layout(binding = 0) buffer B { uvec2 x, count; };
void main() { x = (x << uvec2(0, 31)) + (x >> (count & uvec2(31))) + (x << min(count, uvec2(8))); }
