#version 450
// An input may take fewer lanes than it is given.
//! unchanged
layout(location = 1) in vec2 place;
layout(location = 0) out float pixel;
void main() { pixel = place.x; }
