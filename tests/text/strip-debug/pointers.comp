// Debug information that describes a pointer has forward references, which older Mesa fails on.
//! glslang -gVS
//! buffer 5 0 0 0
//! values 6
//! fails-bare lavapipe-22
#version 450
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
layout(buffer_reference) buffer Leaf { uint value; };
layout(binding = 0) buffer B { uint word; Leaf first; };
void main() { word += 1 + uvec2(first).x; }

// Changes
// - OpExtension "SPV_KHR_non_semantic_info"
// - OpExtension "SPV_KHR_relaxed_extended_instruction"
// - %1 = OpExtInstImport "NonSemantic.Shader.DebugInfo.102"
// - OpEntryPoint GLCompute %main "main"
// - OpExecutionMode %main LocalSize 1 1 1
// - %2 = OpString "input"
// - %8 = OpString "uint"
// - %16 = OpString "main"
// - %19 = OpString "// Debug information that describes a pointer has forward references, which older Mesa fails on.
// - //! glslang -gVS
// - //! buffer 5 0 0 0
// - //! values 6
// - //! fails-bare lavapipe-22
// - #version 450
// - #extension GL_EXT_buffer_reference : require
// - #extension GL_EXT_buffer_reference_uvec2 : require
// - layout(buffer_reference) buffer Leaf { uint value; };
// - layout(binding = 0) buffer B { uint word; Leaf first; };
// - void main() { word += 1 + uvec2(first).x; }
// - "
// - %26 = OpString "glslang"
// - %27 = OpString "-V -o output -S comp --target-env vulkan1.1 --target-env spirv1.3 -gVS input"
// - %28 = OpString "/tmp/.tmpFLDTvv"
// - %34 = OpString "word"
// - %38 = OpString "first"
// - %41 = OpString "B"
// - %44 = OpString "value"
// - %48 = OpString "Leaf"
// - %54 = OpString ""
// - %60 = OpString "int"
// - OpSourceExtension "GL_EXT_buffer_reference"
// - OpSourceExtension "GL_EXT_buffer_reference_uvec2"
// - OpName %main "main"
// - OpName %B "B"
// - OpMemberName %B 0 "word"
// - OpMemberName %B 1 "first"
// - OpName %Leaf "Leaf"
// - OpMemberName %Leaf 0 "value"
// - OpName %_ ""
// - OpModuleProcessed "client vulkan100"
// - OpModuleProcessed "target-env spirv1.3"
// - OpModuleProcessed "target-env vulkan1.1"
// - OpModuleProcessed "entry-point main"
// - OpDecorate %B Block
// - OpMemberDecorate %B 0 Offset 0
// - OpMemberDecorate %B 1 Offset 8
// - OpDecorate %Leaf Block
// - OpMemberDecorate %Leaf 0 Offset 0
// - OpDecorate %_ Binding 0
// - OpDecorate %_ DescriptorSet 0
// + OpEntryPoint GLCompute %14 "main"
// + OpExecutionMode %14 LocalSize 1 1 1
// + OpDecorate %_struct_32 Block
// + OpMemberDecorate %_struct_32 0 Offset 0
// + OpMemberDecorate %_struct_32 1 Offset 8
// + OpDecorate %_struct_42 Block
// + OpMemberDecorate %_struct_42 0 Offset 0
// + OpDecorate %52 Binding 0
// + OpDecorate %52 DescriptorSet 0
// - %9 = OpExtInst %void %1 DebugTypeBasic %8 %uint_32 %uint_6 %uint_0
// - %6 = OpExtInst %void %1 DebugTypeFunction %uint_3 %void
// - %18 = OpExtInst %void %1 DebugSource %2 %19
// - %21 = OpExtInst %void %1 DebugCompilationUnit %uint_1 %uint_4 %18 %uint_2
// - %17 = OpExtInst %void %1 DebugFunction %16 %6 %18 %uint_11 %uint_0 %21 %16 %uint_3 %uint_11
// - %25 = OpExtInst %void %1 DebugEntryPoint %17 %21 %26 %27 %28
// - OpTypeForwardPointer %_ptr_PhysicalStorageBuffer_Leaf PhysicalStorageBuffer
// + OpTypeForwardPointer %_ptr_PhysicalStorageBuffer__struct_42 PhysicalStorageBuffer
// - %31 = OpExtInstWithForwardRefsKHR %void %1 DebugTypePointer %47 %uint_5349 %uint_0
// - %B = OpTypeStruct %uint %_ptr_PhysicalStorageBuffer_Leaf
// + %_struct_32 = OpTypeStruct %uint %_ptr_PhysicalStorageBuffer__struct_42
// - %33 = OpExtInst %void %1 DebugTypeMember %34 %9 %18 %uint_10 %uint_37 %uint_0 %uint_0 %uint_3
// - %37 = OpExtInst %void %1 DebugTypeMember %38 %31 %18 %uint_10 %uint_48 %uint_0 %uint_0 %uint_3
// - %40 = OpExtInst %void %1 DebugTypeComposite %41 %uint_1 %18 %uint_10 %uint_0 %21 %41 %uint_0 %uint_3 %33 %37
// - %Leaf = OpTypeStruct %uint
// + %_struct_42 = OpTypeStruct %uint
// - %43 = OpExtInst %void %1 DebugTypeMember %44 %9 %18 %uint_9 %uint_45 %uint_0 %uint_0 %uint_3
// - %47 = OpExtInst %void %1 DebugTypeComposite %48 %uint_1 %18 %uint_10 %uint_0 %21 %48 %uint_0 %uint_3 %43
// - %_ptr_PhysicalStorageBuffer_Leaf = OpTypePointer PhysicalStorageBuffer %Leaf
// - %_ptr_StorageBuffer_B = OpTypePointer StorageBuffer %B
// + %_ptr_PhysicalStorageBuffer__struct_42 = OpTypePointer PhysicalStorageBuffer %_struct_42
// + %_ptr_StorageBuffer__struct_32 = OpTypePointer StorageBuffer %_struct_32
// - %51 = OpExtInst %void %1 DebugTypePointer %40 %uint_12 %uint_0
// - %_ = OpVariable %_ptr_StorageBuffer_B StorageBuffer
// + %52 = OpVariable %_ptr_StorageBuffer__struct_32 StorageBuffer
// - %53 = OpExtInst %void %1 DebugGlobalVariable %54 %40 %18 %uint_10 %uint_0 %21 %54 %_ %uint_8
// - %61 = OpExtInst %void %1 DebugTypeBasic %60 %uint_32 %uint_4 %uint_0
// - %_ptr_StorageBuffer__ptr_PhysicalStorageBuffer_Leaf = OpTypePointer StorageBuffer %_ptr_PhysicalStorageBuffer_Leaf
// - %65 = OpExtInst %void %1 DebugTypePointer %31 %uint_12 %uint_0
// + %_ptr_StorageBuffer__ptr_PhysicalStorageBuffer__struct_42 = OpTypePointer StorageBuffer %_ptr_PhysicalStorageBuffer__struct_42
// - %69 = OpExtInst %void %1 DebugTypeVector %9 %uint_2
// - %74 = OpExtInst %void %1 DebugTypePointer %9 %uint_12 %uint_0
//
// - %main = OpFunction %void None %5
// + %14 = OpFunction %void None %5
//   %15 = OpLabel
// - %57 = OpExtInst %void %1 DebugScope %17
// - %58 = OpExtInst %void %1 DebugLine %18 %uint_11 %uint_11 %uint_0 %uint_0
// - %56 = OpExtInst %void %1 DebugFunctionDefinition %17 %main
// - %66 = OpAccessChain %_ptr_StorageBuffer__ptr_PhysicalStorageBuffer_Leaf %_ %int_1
// - %67 = OpLoad %_ptr_PhysicalStorageBuffer_Leaf %66
// + %66 = OpAccessChain %_ptr_StorageBuffer__ptr_PhysicalStorageBuffer__struct_42 %52 %int_1
// + %67 = OpLoad %_ptr_PhysicalStorageBuffer__struct_42 %66
//   %70 = OpBitcast %v2uint %67
//   %71 = OpCompositeExtract %uint %70 0
//   %72 = OpIAdd %uint %uint_1 %71
// - %75 = OpAccessChain %_ptr_StorageBuffer_uint %_ %int_0
// + %75 = OpAccessChain %_ptr_StorageBuffer_uint %52 %int_0
//   %76 = OpLoad %uint %75
//   %77 = OpIAdd %uint %76 %72
// - %78 = OpAccessChain %_ptr_StorageBuffer_uint %_ %int_0
// + %78 = OpAccessChain %_ptr_StorageBuffer_uint %52 %int_0
//   OpStore %78 %77
//   OpReturn
