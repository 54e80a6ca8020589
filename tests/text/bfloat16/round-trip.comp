// bfloat16 has 258 and 260. 259 lies midway, and goes to the even one.
//! buffer 259.0
//! values 260.0
//! fails-bare
#version 450
#extension GL_EXT_bfloat16 : require
layout(binding = 0) buffer B { float x; };
void main() { x = float(bfloat16_t(x)); }
