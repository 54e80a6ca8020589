// A variable that is written on one path is zero on the other.
//! buffer 0 7
//! values 0 7 0 0
//! fails-bare lavapipe
#version 450
layout(binding = 0) buffer B { uint never, seven, from_local, from_global; };
uint global;
void main() {
    uint local, value = seven;
    if (never != 0) local = global = value;
    from_local = local;
    from_global = global;
}
