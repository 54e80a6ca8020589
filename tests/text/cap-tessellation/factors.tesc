// The pixels are three outer factors and an inner one.
//! passes cap-tessellation=8
//! buffer 64.0 7.0 inf 9.0
//! pixels 8 7 8 8 8 7 8 8
//! fails-bare lavapipe
#version 450
layout(vertices = 3) out;
layout(binding = 0) readonly buffer B { float given[4]; };
void main() {
    for (int i = 0; i < 3; i++) gl_TessLevelOuter[i] = given[i];
    gl_TessLevelInner = float[](given[3], 1);
}

// Changes
// + %uint_1090519040 = OpConstant %uint 1090519040
// + %uint_1048576001 = OpConstant %uint 1048576001
// + %float_8 = OpConstant %float 8
//
//   %33 = OpLoad %float %32
//   %35 = OpAccessChain %_ptr_Output_float %gl_TessLevelOuter %25
// - OpStore %35 %33
// + %47 = OpBitcast %uint %33
// + %49 = OpISub %uint %47 %uint_1090519040
// + %51 = OpULessThan %bool %49 %uint_1048576001
// + %53 = OpSelect %float %51 %float_8 %33
// + OpStore %35 %53
//   OpBranch %13
//   %13 = OpLabel
//
//   %44 = OpLoad %float %43
//   %46 = OpCompositeConstruct %_arr_float_uint_2 %44 %float_1
// - OpStore %gl_TessLevelInner %46
// + %54 = OpCompositeExtract %float %46 0
// + %55 = OpBitcast %uint %54
// + %56 = OpISub %uint %55 %uint_1090519040
// + %57 = OpULessThan %bool %56 %uint_1048576001
// + %58 = OpSelect %float %57 %float_8 %54
// + %59 = OpCompositeInsert %_arr_float_uint_2 %58 %46 0
// + %60 = OpCompositeExtract %float %59 1
// + %61 = OpBitcast %uint %60
// + %62 = OpISub %uint %61 %uint_1090519040
// + %63 = OpULessThan %bool %62 %uint_1048576001
// + %64 = OpSelect %float %63 %float_8 %60
// + %65 = OpCompositeInsert %_arr_float_uint_2 %64 %59 1
// + OpStore %gl_TessLevelInner %65
//   OpReturn
//   OpFunctionEnd
