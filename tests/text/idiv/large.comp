// 0xfffffffe is 3 * 0x55555554 + 2, and 7 * 0x24924924 + 2.
//! buffer 0xfffffffe 3
//! values _ _ 0x55555554 0x24924924
#version 450
layout(binding = 0) buffer B { uint x, y, by_variable, by_constant; };
void main() {
    by_variable = x / y;
    by_constant = x / 7;
}
