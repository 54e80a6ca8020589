// Asked to unroll, a compiler would now do so 65,536 times.
//! buffer 3 1.0 2.0 4.0
//! values 3 7.0
#version 450
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 1) in;
layout(binding = 0) buffer B { uint n; float v[]; };
void main() { float s = 0; [[unroll]] for (uint i = 0; i < n; i++) s += v[i]; v[0] = s; }

// Changes
// + %45 = OpConstantNull %uint
// + %_ptr_Private_uint = OpTypePointer Private %uint
// + %47 = OpVariable %_ptr_Private_uint Private %45
// + %uint_65536 = OpConstant %uint 65536
//
//   OpBranch %14
//   %14 = OpLabel
// - OpLoopMerge %16 %17 Unroll
// + OpLoopMerge %16 %17 None
//   OpBranch %18
//   %18 = OpLabel
//
//   %39 = OpIAdd %uint %38 %int_1
//   OpStore %i %39
// - OpBranch %14
// + %48 = OpLoad %uint %47
// + %49 = OpIAdd %uint %48 %uint_1
// + OpStore %47 %49
// + %51 = OpULessThan %bool %49 %uint_65536
// + OpBranchConditional %51 %14 %16
//   %16 = OpLabel
//   %40 = OpLoad %float %s
