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

// Changes
// - %global = OpVariable %_ptr_Private_uint Private
// + %35 = OpConstantNull %uint
// + %global = OpVariable %_ptr_Private_uint Private %35
// + %36 = OpConstantNull %uint
//
//   %main = OpFunction %void None %3
//   %5 = OpLabel
// - %value = OpVariable %_ptr_Function_uint Function
// - %local = OpVariable %_ptr_Function_uint Function
// + %value = OpVariable %_ptr_Function_uint Function %36
// + %local = OpVariable %_ptr_Function_uint Function %36
//   %15 = OpAccessChain %_ptr_StorageBuffer_uint %_ %int_1
//   %16 = OpLoad %uint %15
