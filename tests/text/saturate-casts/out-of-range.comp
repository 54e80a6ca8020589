//! buffer -5.0 3e10
//! values _ _ 0 0x7fffffff
//! fails-bare lavapipe
#version 450
layout(binding = 0) buffer B { float negative, huge; uint low; int high; };
void main() {
    low = uint(negative);
    high = int(huge);
}
