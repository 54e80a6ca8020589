#version 450
// The second triangle is outside its second plane at every corner.
//! pixels 1*8
layout(triangles) in;
layout(triangle_strip, max_vertices = 6) out;
layout(location = 0) flat out float given;
void main() {
    for (int i = 0; i < 6; i++) {
        gl_Position = gl_in[i % 3].gl_Position;
        gl_CullDistance[0] = 1;
        gl_CullDistance[1] = 0.5 - i;
        given = 1 + i / 3;
        EmitVertex();
        if (i == 2) EndPrimitive();
    }
}

// Changes
// - OpCapability CullDistance
// + OpCapability Shader
// - OpEntryPoint Geometry %main "main" %_ %gl_in %given
// + OpEntryPoint Geometry %main "main" %_ %gl_in %given %64 %65
// + OpDecorate %64 Location 2
// + OpDecorate %65 Location 4
// + %_ptr_Output__arr_float_uint_2 = OpTypePointer Output %_arr_float_uint_2
// + %64 = OpVariable %_ptr_Output__arr_float_uint_2 Output
// + %65 = OpVariable %_ptr_Output_v4float Output
// + %uint_0 = OpConstant %uint 0
// + %float_0 = OpConstant %float 0
//
//   %41 = OpAccessChain %_ptr_Output_v4float %_ %int_0
//   OpStore %41 %39
// - %44 = OpAccessChain %_ptr_Output_float %_ %int_3 %int_0
// + %44 = OpAccessChain %_ptr_Output_float %64 %int_0
//   OpStore %44 %float_1
//   %47 = OpLoad %int %i
//   %48 = OpConvertSToF %float %47
//   %49 = OpFSub %float %float_0_5 %48
// - %50 = OpAccessChain %_ptr_Output_float %_ %int_3 %int_1
// + %50 = OpAccessChain %_ptr_Output_float %64 %int_1
//   OpStore %50 %49
//   %52 = OpLoad %int %i
//
//   %55 = OpConvertSToF %float %54
//   OpStore %given %55
// + %67 = OpAccessChain %_ptr_Output_float %64 %uint_0
// + %68 = OpLoad %float %67
// + %70 = OpFOrdLessThan %bool %68 %float_0
// + %71 = OpSelect %float %70 %float_0 %float_1
// + %72 = OpAccessChain %_ptr_Output_float %64 %uint_1
// + %73 = OpLoad %float %72
// + %74 = OpFOrdLessThan %bool %73 %float_0
// + %75 = OpSelect %float %74 %float_0 %float_1
// + %76 = OpCompositeConstruct %v4float %71 %75 %float_1 %float_1
// + OpStore %65 %76
//   OpEmitVertex
//   %56 = OpLoad %int %i
