// OpSMod takes the divisor's sign.
//! buffer -7 3
//! values _ _ 2 1
//! fails-bare lavapipe-22 lavapipe-25
#version 450
layout(binding = 0) buffer B { int x, y, by_variable, by_power_of_two; };
void main() {
    by_variable = x % y;
    by_power_of_two = x % 4;
}
