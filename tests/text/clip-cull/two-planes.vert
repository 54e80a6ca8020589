#version 450
// The drivers' own clipping gives the same pixels. A cull distance that is negative at two corners culls nothing.
//! pixels -1 7 7 7 -1*4
layout(location = 0) flat out float given;
void main() {
    vec2 corner = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 2;
    gl_Position = vec4(corner * 2 - 1, 0, 1);
    given = 7;
    gl_ClipDistance[0] = corner.x * 4 - 1;
    gl_ClipDistance[1] = 1 - corner.y * 2;
    gl_CullDistance[0] = corner.x - 1.5;
}

// Changes
// - OpCapability ClipDistance
// - OpCapability CullDistance
// - OpEntryPoint Vertex %main "main" %gl_VertexIndex %_ %given
// + OpEntryPoint Vertex %main "main" %gl_VertexIndex %_ %given %68 %70 %71
// + OpDecorate %68 Location 1
// + OpDecorate %70 Location 3
// + OpDecorate %71 Location 4
// + %_ptr_Output__arr_float_uint_2 = OpTypePointer Output %_arr_float_uint_2
// + %68 = OpVariable %_ptr_Output__arr_float_uint_2 Output
// + %_ptr_Output__arr_float_uint_1 = OpTypePointer Output %_arr_float_uint_1
// + %70 = OpVariable %_ptr_Output__arr_float_uint_1 Output
// + %71 = OpVariable %_ptr_Output_v4float Output
// + %bool = OpTypeBool
//
//   %53 = OpFMul %float %51 %float_4
//   %54 = OpFSub %float %53 %float_1
// - %55 = OpAccessChain %_ptr_Output_float %_ %int_2 %int_0
// + %55 = OpAccessChain %_ptr_Output_float %68 %int_0
//   OpStore %55 %54
//   %56 = OpAccessChain %_ptr_Function_float %corner %uint_1
//
//   %58 = OpFMul %float %57 %float_2
//   %59 = OpFSub %float %float_1 %58
// - %60 = OpAccessChain %_ptr_Output_float %_ %int_2 %int_1
// + %60 = OpAccessChain %_ptr_Output_float %68 %int_1
//   OpStore %60 %59
//   %62 = OpAccessChain %_ptr_Function_float %corner %uint_0
//   %63 = OpLoad %float %62
//   %65 = OpFSub %float %63 %float_1_5
// - %66 = OpAccessChain %_ptr_Output_float %_ %int_3 %int_0
// + %66 = OpAccessChain %_ptr_Output_float %70 %int_0
//   OpStore %66 %65
// + %72 = OpAccessChain %_ptr_Output_float %70 %uint_0
// + %73 = OpLoad %float %72
// + %75 = OpFOrdLessThan %bool %73 %float_0
// + %76 = OpSelect %float %75 %float_0 %float_1
// + %77 = OpCompositeConstruct %v4float %76 %float_1 %float_1 %float_1
// + OpStore %71 %77
//   OpReturn
//   OpFunctionEnd
