// Reads and writes past the end go to the last element, and so does a negative index.
// Lavapipe keeps an index inside the variable, but lets it run into the next row.
//! buffer 1 4 5 -1 0
//! values 11 13 13 13 99 21
//! fails-bare lavapipe
#version 450
layout(binding = 0) buffer B { int words[6]; };
void main() {
    int rows[2][4] = {{10, 11, 12, 13}, {20, 21, 22, 23}}, far = words[2], row = words[4];
    for (int i = 0; i < 4; i++) words[i] = rows[row][words[i]];
    rows[row][far] = 99;
    words[4] = rows[0][3];
    words[5] = rows[1][1];
}

// Changes
//   %53 = OpAccessChain %_ptr_StorageBuffer_int %_ %int_0 %52
//   %54 = OpLoad %int %53
// - %55 = OpAccessChain %_ptr_Function_int %rows %51 %54
// + %73 = OpExtInst %int %1 UMin %51 %int_1
// + %74 = OpExtInst %int %1 UMin %54 %int_3
// + %55 = OpAccessChain %_ptr_Function_int %rows %73 %74
//   %56 = OpLoad %int %55
//   %57 = OpAccessChain %_ptr_StorageBuffer_int %_ %int_0 %50
//
//   %61 = OpLoad %int %row
//   %62 = OpLoad %int %far
// - %64 = OpAccessChain %_ptr_Function_int %rows %61 %62
// + %75 = OpExtInst %int %1 UMin %61 %int_1
// + %76 = OpExtInst %int %1 UMin %62 %int_3
// + %64 = OpAccessChain %_ptr_Function_int %rows %75 %76
//   OpStore %64 %int_99
//   %66 = OpAccessChain %_ptr_Function_int %rows %int_0 %int_3
