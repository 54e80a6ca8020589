// Invocation i gets through 83 + i of them. One of the ifs has an else.
//! buffer 0*8 83
//! values 83 84 85 86 87 88 189 90
//! fails-bare lavapipe
#version 450
layout(local_size_x = 8) in;
layout(binding = 0) buffer B { uint word[]; };
#define IN if (word[lane] < goal) { word[lane]++;
#define IN11 IN IN IN IN IN IN IN IN IN IN IN
#define OUT11 }}}}}}}}}}}
void main() {
    uint lane = gl_LocalInvocationIndex, goal = word[8] + lane;
    IN11 IN11 IN11 IN11 IN11 IN11 IN11 IN11 IN
    if (word[lane] == goal) word[lane] += 100; else { word[lane]++; IN } }
    } OUT11 OUT11 OUT11 OUT11 OUT11 OUT11 OUT11 OUT11
}
