//! unchanged
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer B { uint words[]; };
shared uint tile[64];
void main() {
    uint i = gl_LocalInvocationIndex;
    tile[i] = words[i];
    barrier();
    words[i] = tile[63 - i] + tile[0];
}
