// The workgroup's size, an array's length, and constants that keep their defaults.
//! constants 0=4 1=0 3=2.5
//! values 8 9 10 11 2.5 -3
#version 450
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const bool NEGATE = true;
layout(constant_id = 2) const int DEFAULT = -3;
layout(constant_id = 3) const float SCALE = 1;
const uint LENGTH = gl_WorkGroupSize.x * 2;
layout(binding = 0) buffer B { uint words[4]; float scale; int chosen; };
shared uint tile[LENGTH];
void main() {
    words[gl_LocalInvocationIndex] = tile.length() + gl_LocalInvocationIndex;
    scale = SCALE;
    chosen = NEGATE ? -DEFAULT : DEFAULT;
}

// Changes
// - OpDecorate %18 SpecId 0
// - OpDecorate %SCALE SpecId 3
// - OpDecorate %NEGATE SpecId 1
// - OpDecorate %DEFAULT SpecId 2
// - %18 = OpSpecConstant %uint 1
// + %uint_4_0 = OpConstant %uint 4
// - %gl_WorkGroupSize = OpSpecConstantComposite %v3uint %18 %uint_1 %uint_1
// + %gl_WorkGroupSize = OpConstantComposite %v3uint %uint_4_0 %uint_1 %uint_1
// - %23 = OpSpecConstantOp %uint CompositeExtract %gl_WorkGroupSize 0
// + %uint_4_1 = OpConstant %uint 4
// - %LENGTH = OpSpecConstantOp %uint IMul %23 %uint_2
// + %LENGTH = OpConstant %uint 8
// - %SCALE = OpSpecConstant %float 1
// + %SCALE = OpConstant %float 2.5
// - %NEGATE = OpSpecConstantTrue %bool
// - %DEFAULT = OpSpecConstant %int -3
// - %38 = OpSpecConstantOp %int SNegate %DEFAULT
// - %39 = OpSpecConstantOp %int Select %NEGATE %38 %DEFAULT
// + %NEGATE = OpConstantFalse %bool
// + %DEFAULT = OpConstant %int -3
// + %int_3 = OpConstant %int 3
// + %int_n3 = OpConstant %int -3
//
//   OpStore %33 %SCALE
//   %41 = OpAccessChain %_ptr_StorageBuffer_int %_ %int_2
// - OpStore %41 %39
// + OpStore %41 %int_n3
//   OpReturn
//   OpFunctionEnd
