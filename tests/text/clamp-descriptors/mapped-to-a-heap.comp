// No layout has these bindings, as where a pipeline maps them to a descriptor heap.
//! partly 1 of its descriptor indices have no bound
#version 450
#extension GL_EXT_nonuniform_qualifier : require
layout(set = 2, binding = 0) buffer Open { uint x; } open[];
layout(set = 2, binding = 1) buffer Closed { uint x; } closed[4];
void main() { closed[open[gl_WorkGroupID.x].x].x = open[9].x; }
