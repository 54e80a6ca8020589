// A loop's counter and the workgroup's number are the same for all.
//! unchanged
#version 450
layout(local_size_x = 4) in;
layout(binding = 0) buffer B { uint words[]; };
layout(set = 1, binding = 0) uniform U { uint number; } uniforms[4];
void main() {
    for (uint i = 0; i < 2; i++) words[gl_LocalInvocationIndex] += uniforms[i + gl_WorkGroupID.x].number;
}
