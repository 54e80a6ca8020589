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
// + %90 = OpConstantNull %uint
//
//   %main = OpFunction %void None %5
//   %15 = OpLabel
// + %97 = OpVariable %_ptr_Function_uint Function
//   %param = OpVariable %_ptr_Function_uint Function
//   %77 = OpExtInst %void %1 DebugScope %38
//
//   %87 = OpLoad %uint %86
//   OpStore %param %87
// - %88 = OpFunctionCall %uint %twice_u1_ %param
// + OpStore %97 %90
// + OpBranch %102
// + %102 = OpLabel
// + OpLoopMerge %116 %103 None
// + OpBranch %104
// + %103 = OpLabel
// + OpBranch %102
// + %104 = OpLabel
// + %105 = OpLoad %uint %param
// + %106 = OpIEqual %bool %105 %uint_0
// + OpSelectionMerge %110 None
// + OpBranchConditional %106 %107 %110
// + %107 = OpLabel
// + OpStore %97 %uint_1
// + OpBranch %116
// + %110 = OpLabel
// + %113 = OpLoad %uint %param
// + %114 = OpLoad %uint %param
// + %115 = OpIAdd %uint %113 %114
// + OpStore %97 %115
// + OpBranch %116
// + %116 = OpLabel
// + %117 = OpLoad %uint %97
// + %88 = OpCopyObject %uint %117
//   %89 = OpAccessChain %_ptr_StorageBuffer_uint %_ %int_0
//   OpStore %89 %88
//   OpReturn
//   OpFunctionEnd
// - %twice_u1_ = OpFunction %uint None %19
// - %x = OpFunctionParameter %_ptr_Function_uint
// - %23 = OpLabel
// - %35 = OpExtInst %void %1 DebugScope %25
// - %36 = OpExtInst %void %1 DebugLine %26 %uint_7 %uint_7 %uint_0 %uint_0
// - %33 = OpExtInst %void %1 DebugDeclare %31 %x %34
// - %56 = OpExtInst %void %1 DebugFunctionDefinition %25 %twice_u1_
// - %57 = OpLoad %uint %x
// - %61 = OpIEqual %bool %57 %uint_0
// - OpSelectionMerge %63 None
// - OpBranchConditional %61 %62 %63
// - %62 = OpLabel
// - %64 = OpExtInst %void %1 DebugScope %25
// - %65 = OpExtInst %void %1 DebugLine %26 %uint_7 %uint_7 %uint_0 %uint_0
// - OpReturnValue %uint_1
// - %63 = OpLabel
// - %68 = OpExtInst %void %1 DebugScope %25
// - %69 = OpExtInst %void %1 DebugLine %26 %uint_7 %uint_7 %uint_0 %uint_0
// - %67 = OpLoad %uint %x
// - %70 = OpLoad %uint %x
// - %71 = OpIAdd %uint %67 %70
// - OpReturnValue %71
// - OpFunctionEnd
