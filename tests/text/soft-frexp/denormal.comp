// 3 * 2^-149 is 0.75 * 2^-147.
//! buffer 3
//! values 0.75 -147
//! fails-bare lavapipe
#version 450
layout(binding = 0) buffer B { float x; int exponent; };
void main() { x = frexp(x, exponent); }
