// With vulkanMemoryModel on and its device scope off, the workgroup is as far as a barrier may reach.
//! without features
#version 450
void main() { barrier(); }

// Changes
// + %uint_2120 = OpConstant %uint 2120
//
//   %main = OpFunction %void None %3
//   %5 = OpLabel
// + OpMemoryBarrier %uint_2 %uint_2120
//   OpControlBarrier %uint_2 %uint_2 %uint_264
// + OpMemoryBarrier %uint_2 %uint_2120
//   OpReturn
//   OpFunctionEnd
