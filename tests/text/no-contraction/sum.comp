// 1 is lost beside 10^8, unless the compiler cancels the two.
//! buffer 1e8 1.0
//! values _ _ 0.0
//! fails-bare lavapipe
#version 450
layout(binding = 0) buffer B { float large, small, result; };
void main() {
    float x = large;
    result = (x + small) - x;
}

// Changes
// + OpDecorate %22 NoContraction
// + OpDecorate %24 NoContraction
