// A break, a continue, an inner count that follows the outer counter, and a loop that must stay.
//! buffer 2 5
//! values 1 4 3 5
#version 450
layout(binding = 0) buffer B { uint word[]; };
void main() {
    uint broken = 0, skipped = 0, nested = 0, open = 0, x = word[0];
    for (uint i = 0; i < 3; i++) { if (i == x) break; broken += i; }
    for (uint i = 3; i > 0; i--) { if (i == x) continue; skipped += i; }
    uint i = 1;
    do for (uint j = 0; j < i; j++) nested++; while (++i < 3);
    while (open < word[1]) open++;
    word[0] = broken, word[1] = skipped, word[2] = nested, word[3] = open;
}
