//! buffer NaN 2.0
//! values _ _ 2.0*5
//! fails-bare lavapipe-26.2
#version 450
layout(binding = 0) buffer B { float nan, two, results[]; };
void main() {
    float x = nan, y = two;
    results[0] = min(x, y);
    results[1] = min(y, x);
    results[2] = max(x, y);
    results[3] = max(y, x);
    results[4] = clamp(x, y, 100.0);
}
