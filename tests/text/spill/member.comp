// The value leaves its loop in a struct, and its function with that.
//! buffer 5 15 25 35 45 55 65 75
//! values _*8 5 15 25 35 45 55 65 75
//! fails-bare lavapipe-22
#version 460
layout(local_size_x = 8) in;
layout(binding = 0) buffer B { uint word[]; };
struct Find { uint entry, next; };
Find search(uint goal) {
    Find find = Find(0, 0);
    do find.entry = word[find.next++]; while (find.entry < goal);
    return find;
}
void main() { word[8 + gl_LocalInvocationIndex] = search(10 * gl_LocalInvocationIndex).entry; }
