#version 450
// The vertex shader writes two lanes at location 0, and nothing at 2 and 3.
//! pixels 1 3 5 7 1 3 5 7
//! fails-bare
layout(location = 0) in vec4 uv;
layout(location = 2) in vec4 orphan[2];
layout(location = 0) out float pixel;
void main() {
    pixel = round(uv.x * 32) + uv.w + dot(uv.zw, vec2(1)) + orphan[int(gl_FragCoord.y)].y;
}

// Changes
// - OpEntryPoint Fragment %main "main" %pixel %uv %orphan %gl_FragCoord
// + OpEntryPoint Fragment %main "main" %pixel %gl_FragCoord %45
// - OpName %uv "uv"
// - OpName %orphan "orphan"
// - OpDecorate %uv Location 0
// - OpDecorate %orphan Location 2
// + OpDecorate %45 Location 0
// - %uv = OpVariable %_ptr_Input_v4float Input
// - %orphan = OpVariable %_ptr_Input__arr_v4float_uint_2 Input
// + %_ptr_Input_v2float = OpTypePointer Input %v2float
// + %45 = OpVariable %_ptr_Input_v2float Input
// + %float_0 = OpConstant %float 0
// + %61 = OpConstantNull %float
//
//   %main = OpFunction %void None %3
//   %5 = OpLabel
// - %15 = OpAccessChain %_ptr_Input_float %uv %uint_0
// - %16 = OpLoad %float %15
// + %46 = OpLoad %v2float %45
// + %47 = OpCompositeExtract %float %46 0
// + %48 = OpCompositeExtract %float %46 1
// + %50 = OpCompositeConstruct %v4float %47 %48 %float_0 %float_0
// + %51 = OpVectorExtractDynamic %float %50 %uint_0
// + %16 = OpCopyObject %float %51
//   %18 = OpFMul %float %16 %float_32
//   %19 = OpExtInst %float %1 Round %18
// - %21 = OpAccessChain %_ptr_Input_float %uv %uint_3
// - %22 = OpLoad %float %21
// + %52 = OpLoad %v2float %45
// + %53 = OpCompositeExtract %float %52 0
// + %54 = OpCompositeExtract %float %52 1
// + %55 = OpCompositeConstruct %v4float %53 %54 %float_0 %float_0
// + %56 = OpVectorExtractDynamic %float %55 %uint_3
// + %22 = OpCopyObject %float %56
//   %23 = OpFAdd %float %19 %22
// - %25 = OpLoad %v4float %uv
// + %57 = OpLoad %v2float %45
// + %58 = OpCompositeExtract %float %57 0
// + %59 = OpCompositeExtract %float %57 1
// + %60 = OpCompositeConstruct %v4float %58 %59 %float_0 %float_0
// + %25 = OpCopyObject %v4float %60
//   %26 = OpVectorShuffle %v2float %25 %25 2 3
//   %29 = OpDot %float %26 %28
//
//   %38 = OpLoad %float %37
//   %40 = OpConvertFToS %int %38
// - %41 = OpAccessChain %_ptr_Input_float %orphan %40 %uint_1
// - %42 = OpLoad %float %41
// + %42 = OpCopyObject %float %61
//   %43 = OpFAdd %float %30 %42
//   OpStore %pixel %43
