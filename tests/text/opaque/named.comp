// Only the product is veiled, and its constant is no longer in the code.
//! passes opaque=OpFMul
//! buffer 3.0 1.0
//! values 6.5
#version 450
layout(binding = 0) buffer B { float x, y; };
void main() { x = x * 2.5 - y; }
