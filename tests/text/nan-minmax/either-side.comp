//! buffer NaN 2.0
//! values _ _ 2.0 2.0
//! fails-bare lavapipe-26.2
#version 450
layout(binding = 0) buffer B { float nan, two, least, most; };
void main() {
    float x = nan, y = two;
    least = min(x, y);
    most = max(y, x);
}

// Changes
//   %22 = OpLoad %float %x
//   %23 = OpLoad %float %y
// - %24 = OpExtInst %float %1 FMin %22 %23
// + %24 = OpExtInst %float %1 NMin %22 %23
//   %25 = OpAccessChain %_ptr_StorageBuffer_float %_ %int_2
//   OpStore %25 %24
//   %27 = OpLoad %float %y
//   %28 = OpLoad %float %x
// - %29 = OpExtInst %float %1 FMax %27 %28
// + %29 = OpExtInst %float %1 NMax %27 %28
//   %30 = OpAccessChain %_ptr_StorageBuffer_float %_ %int_3
//   OpStore %30 %29
