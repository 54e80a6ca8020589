// The callee's debug instructions go with it. Bare SwiftShader crashes on them.
//! glslang -gV
//! buffer 4
//! values 8
//! fails-bare swiftshader
#version 450
layout(binding = 0) buffer B { uint word; };
uint twice(uint x) { if (x == 0) return 1; return x + x; }
void main() { word = twice(word); }

// Changes
// - OpName %twice_u1_ "twice(u1;"
// - OpName %x "x"
// + %91 = OpConstantNull %uint
//
//   %main = OpFunction %void None %5
//   %15 = OpLabel
// + %98 = OpVariable %_ptr_Function_uint Function
//   %param = OpVariable %_ptr_Function_uint Function
//   %78 = OpExtInst %void %1 DebugScope %39
//
//   %88 = OpLoad %uint %87
//   OpStore %param %88
// - %89 = OpFunctionCall %uint %twice_u1_ %param
// + OpStore %98 %91
// + OpBranch %103
// + %103 = OpLabel
// + OpLoopMerge %117 %104 None
// + OpBranch %105
// + %104 = OpLabel
// + OpBranch %103
// + %105 = OpLabel
// + %106 = OpLoad %uint %param
// + %107 = OpIEqual %bool %106 %uint_0
// + OpSelectionMerge %111 None
// + OpBranchConditional %107 %108 %111
// + %108 = OpLabel
// + OpStore %98 %uint_1
// + OpBranch %117
// + %111 = OpLabel
// + %114 = OpLoad %uint %param
// + %115 = OpLoad %uint %param
// + %116 = OpIAdd %uint %114 %115
// + OpStore %98 %116
// + OpBranch %117
// + %117 = OpLabel
// + %118 = OpLoad %uint %98
// + %89 = OpCopyObject %uint %118
//   %90 = OpAccessChain %_ptr_StorageBuffer_uint %_ %int_0
//   OpStore %90 %89
//   OpReturn
//   OpFunctionEnd
// - %twice_u1_ = OpFunction %uint None %19
// - %x = OpFunctionParameter %_ptr_Function_uint
// - %23 = OpLabel
// - %36 = OpExtInst %void %1 DebugScope %25
// - %37 = OpExtInst %void %1 DebugLine %26 %uint_8 %uint_8 %uint_0 %uint_0
// - %34 = OpExtInst %void %1 DebugDeclare %32 %x %35
// - %57 = OpExtInst %void %1 DebugFunctionDefinition %25 %twice_u1_
// - %58 = OpLoad %uint %x
// - %62 = OpIEqual %bool %58 %uint_0
// - OpSelectionMerge %64 None
// - OpBranchConditional %62 %63 %64
// - %63 = OpLabel
// - %65 = OpExtInst %void %1 DebugScope %25
// - %66 = OpExtInst %void %1 DebugLine %26 %uint_8 %uint_8 %uint_0 %uint_0
// - OpReturnValue %uint_1
// - %64 = OpLabel
// - %69 = OpExtInst %void %1 DebugScope %25
// - %70 = OpExtInst %void %1 DebugLine %26 %uint_8 %uint_8 %uint_0 %uint_0
// - %68 = OpLoad %uint %x
// - %71 = OpLoad %uint %x
// - %72 = OpIAdd %uint %68 %71
// - OpReturnValue %72
// - OpFunctionEnd
