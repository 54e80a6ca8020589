#version 450
// The vertex shader gives no distance, so there is nothing to discard for.
//! unchanged
layout(location = 0) out float pixel;
void main() { pixel = 1; }
