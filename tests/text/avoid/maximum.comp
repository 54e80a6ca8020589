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

// Changes
// + %bool = OpTypeBool
// + %float_n1 = OpConstant %float -1
//
//   %18 = OpAccessChain %_ptr_StorageBuffer_int %_ %int_1
//   %19 = OpLoad %int %18
// - %20 = OpExtInst %int %1 SMax %16 %19
// + %36 = OpSLessThan %bool %16 %19
// + %20 = OpSelect %int %36 %19 %16
//   OpStore %most %20
//   %21 = OpAccessChain %_ptr_StorageBuffer_int %_ %int_0
//
//   %31 = OpAccessChain %_ptr_StorageBuffer_float %_ %int_2
//   %32 = OpLoad %float %31
// - %33 = OpExtInst %float %1 Floor %32
// + %38 = OpExtInst %float %1 Trunc %32
// + %39 = OpFOrdGreaterThan %bool %38 %32
// + %41 = OpFAdd %float %38 %float_n1
// + %33 = OpSelect %float %39 %41 %38
//   %34 = OpAccessChain %_ptr_StorageBuffer_float %_ %int_2
//   OpStore %34 %33
