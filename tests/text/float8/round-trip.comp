// E4M3 has 18 and 20. 19 lies midway, and goes to the even one.
//! buffer 19.0
//! values 20.0
//! fails-bare
#version 450
#extension GL_EXT_float_e4m3 : require
layout(binding = 0) buffer B { float x; };
void main() { x = float(floate4m3_t(x)); }
