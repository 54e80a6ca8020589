// The counter takes three values, and then wraps to 0. The other loop ends as loops do.
//! values 3 4
//! fails-bare lavapipe
#version 450
layout(binding = 0) buffer B { uint word[]; };
void main() {
    uint steps = 0, plain = 0;
    for (uint at = 0xfffffffdu; at >= 4; at++) steps++;
    for (uint at = 0; at < 4; at++) plain++;
    word[0] = steps;
    word[1] = plain;
}
