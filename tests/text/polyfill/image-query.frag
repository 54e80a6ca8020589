//! pixels 7.0*8
//! fails-bare lavapipe
#version 450
layout(location = 0) in vec2 uv;
layout(location = 0) out float colour;
layout(set = 1, binding = 1) uniform sampler2D levels;
void main() { colour = round(textureQueryLod(levels, uv).y); }

// Changes
// + %_ptr_Function_v2float = OpTypePointer Function %v2float
// + %30 = OpTypeFunction %v2float %_ptr_Function_v2float
// + %float_5 = OpConstant %float 5
// + %32 = OpTypeFunction %v2float %v2float
//
//   %13 = OpLoad %10 %levels
//   %17 = OpLoad %v2float %uv
// - %18 = OpImageQueryLod %v2float %13 %17
// + %38 = OpImageQueryLod %v2float %13 %17
// + %18 = OpFunctionCall %v2float %33 %38
//   %21 = OpCompositeExtract %float %18 1
//   %22 = OpExtInst %float %1 Round %21
//
//   OpReturn
//   OpFunctionEnd
// + %23 = OpFunction %v2float None %30
// + %24 = OpFunctionParameter %_ptr_Function_v2float
// + %25 = OpLabel
// + %26 = OpLoad %v2float %24
// + %27 = OpCompositeConstruct %v2float %float_5 %float_5
// + %28 = OpFAdd %v2float %26 %27
// + OpReturnValue %28
// + OpFunctionEnd
// + %33 = OpFunction %v2float None %32
// + %34 = OpFunctionParameter %v2float
// + %35 = OpLabel
// + %36 = OpVariable %_ptr_Function_v2float Function
// + OpStore %36 %34
// + %37 = OpFunctionCall %v2float %23 %36
// + OpReturnValue %37
// + OpFunctionEnd
