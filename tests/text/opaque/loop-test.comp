// The compiler cannot count the turns of a loop whose test it cannot see.
//! values 3
//! fails-bare lavapipe
#version 450
layout(binding = 0) buffer B { uint steps; };
void main() {
    uint count = 0;
    for (uint at = 0xfffffffdu; at >= 4; at++) count++;
    steps = count;
}
