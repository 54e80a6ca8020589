// Before SPIR-V 1.3, a storage buffer is in the Uniform class.
//! spirv 1.0
//! buffer 5
//! values 15
#version 450
layout(binding = 0) buffer B { uint x; };
layout(set = 1, binding = 0) uniform U { uint ten; } uniforms[4];
void main() { x += uniforms[0].ten; }

// Changes
// + OpDecorate %_ Coherent
