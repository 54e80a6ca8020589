// Debug information that describes a pointer has forward references, which older Mesa fails on.
//! glslang -gV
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
// - %25 = OpString "glslang"
// - %26 = OpString "-V -o output -S comp --target-env vulkan1.1 --target-env spirv1.3 -gV input"
// - %33 = OpString "word"
// - %37 = OpString "first"
// - %40 = OpString "B"
// - %43 = OpString "value"
// - %47 = OpString "Leaf"
// - %53 = OpString ""
// - %59 = OpString "int"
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
// + OpDecorate %_struct_31 Block
// + OpMemberDecorate %_struct_31 0 Offset 0
// + OpMemberDecorate %_struct_31 1 Offset 8
// + OpDecorate %_struct_41 Block
// + OpMemberDecorate %_struct_41 0 Offset 0
// + OpDecorate %51 Binding 0
// + OpDecorate %51 DescriptorSet 0
// - %9 = OpExtInst %void %1 DebugTypeBasic %8 %uint_32 %uint_6 %uint_0
// - %6 = OpExtInst %void %1 DebugTypeFunction %uint_3 %void
// - %18 = OpExtInst %void %1 DebugSource %2
// - %20 = OpExtInst %void %1 DebugCompilationUnit %uint_1 %uint_4 %18 %uint_2
// - %17 = OpExtInst %void %1 DebugFunction %16 %6 %18 %uint_11 %uint_0 %20 %16 %uint_3 %uint_11
// - %24 = OpExtInst %void %1 DebugEntryPoint %17 %20 %25 %26 %27
// - OpTypeForwardPointer %_ptr_PhysicalStorageBuffer_Leaf PhysicalStorageBuffer
// + OpTypeForwardPointer %_ptr_PhysicalStorageBuffer__struct_41 PhysicalStorageBuffer
// - %30 = OpExtInstWithForwardRefsKHR %void %1 DebugTypePointer %46 %uint_5349 %uint_0
// - %B = OpTypeStruct %uint %_ptr_PhysicalStorageBuffer_Leaf
// + %_struct_31 = OpTypeStruct %uint %_ptr_PhysicalStorageBuffer__struct_41
// - %32 = OpExtInst %void %1 DebugTypeMember %33 %9 %18 %uint_10 %uint_37 %uint_0 %uint_0 %uint_3
// - %36 = OpExtInst %void %1 DebugTypeMember %37 %30 %18 %uint_10 %uint_48 %uint_0 %uint_0 %uint_3
// - %39 = OpExtInst %void %1 DebugTypeComposite %40 %uint_1 %18 %uint_10 %uint_0 %20 %40 %uint_0 %uint_3 %32 %36
// - %Leaf = OpTypeStruct %uint
// + %_struct_41 = OpTypeStruct %uint
// - %42 = OpExtInst %void %1 DebugTypeMember %43 %9 %18 %uint_9 %uint_45 %uint_0 %uint_0 %uint_3
// - %46 = OpExtInst %void %1 DebugTypeComposite %47 %uint_1 %18 %uint_10 %uint_0 %20 %47 %uint_0 %uint_3 %42
// - %_ptr_PhysicalStorageBuffer_Leaf = OpTypePointer PhysicalStorageBuffer %Leaf
// - %_ptr_StorageBuffer_B = OpTypePointer StorageBuffer %B
// + %_ptr_PhysicalStorageBuffer__struct_41 = OpTypePointer PhysicalStorageBuffer %_struct_41
// + %_ptr_StorageBuffer__struct_31 = OpTypePointer StorageBuffer %_struct_31
// - %50 = OpExtInst %void %1 DebugTypePointer %39 %uint_12 %uint_0
// - %_ = OpVariable %_ptr_StorageBuffer_B StorageBuffer
// + %51 = OpVariable %_ptr_StorageBuffer__struct_31 StorageBuffer
// - %52 = OpExtInst %void %1 DebugGlobalVariable %53 %39 %18 %uint_10 %uint_0 %20 %53 %_ %uint_8
// - %60 = OpExtInst %void %1 DebugTypeBasic %59 %uint_32 %uint_4 %uint_0
// - %_ptr_StorageBuffer__ptr_PhysicalStorageBuffer_Leaf = OpTypePointer StorageBuffer %_ptr_PhysicalStorageBuffer_Leaf
// - %64 = OpExtInst %void %1 DebugTypePointer %30 %uint_12 %uint_0
// + %_ptr_StorageBuffer__ptr_PhysicalStorageBuffer__struct_41 = OpTypePointer StorageBuffer %_ptr_PhysicalStorageBuffer__struct_41
// - %68 = OpExtInst %void %1 DebugTypeVector %9 %uint_2
// - %73 = OpExtInst %void %1 DebugTypePointer %9 %uint_12 %uint_0
//
// - %main = OpFunction %void None %5
// + %14 = OpFunction %void None %5
//   %15 = OpLabel
// - %56 = OpExtInst %void %1 DebugScope %17
// - %57 = OpExtInst %void %1 DebugLine %18 %uint_11 %uint_11 %uint_0 %uint_0
// - %55 = OpExtInst %void %1 DebugFunctionDefinition %17 %main
// - %65 = OpAccessChain %_ptr_StorageBuffer__ptr_PhysicalStorageBuffer_Leaf %_ %int_1
// - %66 = OpLoad %_ptr_PhysicalStorageBuffer_Leaf %65
// + %65 = OpAccessChain %_ptr_StorageBuffer__ptr_PhysicalStorageBuffer__struct_41 %51 %int_1
// + %66 = OpLoad %_ptr_PhysicalStorageBuffer__struct_41 %65
//   %69 = OpBitcast %v2uint %66
//   %70 = OpCompositeExtract %uint %69 0
//   %71 = OpIAdd %uint %uint_1 %70
// - %74 = OpAccessChain %_ptr_StorageBuffer_uint %_ %int_0
// + %74 = OpAccessChain %_ptr_StorageBuffer_uint %51 %int_0
//   %75 = OpLoad %uint %74
//   %76 = OpIAdd %uint %75 %71
// - %77 = OpAccessChain %_ptr_StorageBuffer_uint %_ %int_0
// + %77 = OpAccessChain %_ptr_StorageBuffer_uint %51 %int_0
//   OpStore %77 %76
//   OpReturn
