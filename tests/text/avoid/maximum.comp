// Each name adds to the others, and what is not named stays.
//! passes avoid=SMax avoid=floor
//! buffer -3 2 -1.5
//! values 2 -3 -2.0
#version 450
layout(binding = 0) buffer B { int x, y; float z; };
void main() {
    int most = max(x, y);
    y = min(x, y);
    x = most;
    z = floor(z);
}
