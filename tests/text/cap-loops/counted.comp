// Each of these is sure to end soon, and so makes all its turns.
//! passes cap-loops=2
//! unchanged
//! constants 0=12 1=3
//! buffer 23 0*8
//! values 23 100 5 4 4 8 7 6 9
#version 450
layout(constant_id = 0) const uint LENGTH = 0xffffffffu;
layout(constant_id = 1) const uint STEP = 0;
layout(binding = 0) buffer B { uint given, turns[]; };
void main() {
    for (uint i = 0; i < 100; i++) turns[0]++;
    for (int i = 4; i >= 0; i--) turns[1]++;
    for (uint i = 0; i < LENGTH; i += STEP) turns[2]++;
    for (uint i = LENGTH; i > 0; i >>= 1) turns[3]++;
    for (uint i = given; i <= 30; i++) turns[4]++;
    for (uint i = 0; i < (given & 15); i++) turns[5]++;
    for (int i = 0;; i++) {
        if (!(i < 6)) break;
        turns[6]++;
    }
    for (uint i = 0; i < 9 && i != 1000; i++) turns[7]++;
}
