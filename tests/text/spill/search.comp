// Each invocation leaves the loop at another turn, with what it has just loaded.
//! buffer 5 15 25 35 45 55 65 75
//! values _*8 5 15 25 35 45 55 65 75
//! fails-bare lavapipe-22
#version 450
layout(local_size_x = 8) in;
layout(binding = 0) buffer B { uint word[]; };
void main() {
    uint lane = gl_LocalInvocationIndex, i = 0, found;
    do found = word[i++]; while (found < 10 * lane);
    word[8 + lane] = found;
}
