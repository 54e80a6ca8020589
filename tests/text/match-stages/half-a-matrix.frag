#version 450
//! refused cannot be cut to fit
layout(location = 1) in mat2x4 columns;
layout(location = 0) out float pixel;
void main() { pixel = columns[1].x; }
