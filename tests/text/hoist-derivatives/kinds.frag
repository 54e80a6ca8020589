// A bias, a projection, and a layer that is known only in the branch; and a call on the way.
//! pixels 3.0 1.0 22.0 0.125 3.0 1.0 22.0 0.125
#version 450
layout(location = 0) in vec2 uv;
layout(location = 1) in vec4 place;
layout(location = 0) out float colour;
layout(set = 1, binding = 1) uniform sampler2D levels;
layout(set = 1, binding = 2) uniform sampler2DArray layers;
float slope(float x) { return dFdx(x * 2); }
void main() {
    switch (int(place.x)) {
    case 0: colour = texture(levels, uv, 1.0).r; break;
    case 1: colour = textureProj(levels, vec3(uv, 2)).r; break;
    case 2: colour = dot(texture(layers, vec3(uv, textureLod(levels, uv, 2).r)).rg, vec2(10, 1)); break;
    default: colour = slope(uv.x);
    }
}

// Changes
// - OpName %slope_f1_ "slope(f1;"
// - OpName %x "x"
//
//   %25 = OpLoad %float %24
//   %27 = OpConvertFToS %int %25
// + %84 = OpAccessChain %_ptr_Input_float %uv %uint_0
// + %85 = OpLoad %float %84
// + %86 = OpFMul %float %85 %float_2
// + %87 = OpDPdx %float %86
// + %88 = OpLoad %v2float %uv
// + %89 = OpCompositeExtract %float %88 0
// + %90 = OpCompositeExtract %float %88 1
// + %91 = OpCompositeConstruct %v2float %89 %90
// + %92 = OpDPdx %v2float %91
// + %93 = OpDPdy %v2float %91
// + %98 = OpLoad %v2float %uv
// + %99 = OpCompositeExtract %float %98 0
// + %100 = OpCompositeExtract %float %98 1
// + %101 = OpFDiv %float %99 %float_2
// + %102 = OpFDiv %float %100 %float_2
// + %103 = OpCompositeConstruct %v2float %101 %102
// + %104 = OpDPdx %v2float %103
// + %105 = OpDPdy %v2float %103
// + %106 = OpLoad %v2float %uv
// + %107 = OpCompositeExtract %float %106 0
// + %108 = OpCompositeExtract %float %106 1
// + %109 = OpCompositeConstruct %v2float %107 %108
// + %110 = OpDPdx %v2float %109
// + %111 = OpDPdy %v2float %109
//   OpSelectionMerge %32 None
//   OpSwitch %27 %31 0 %28 1 %29 2 %30
//
//   %78 = OpLoad %float %77
//   OpStore %param %78
// - %79 = OpFunctionCall %float %slope_f1_ %param
// + %81 = OpLoad %float %param
// + %82 = OpFMul %float %81 %float_2
// + %83 = OpCopyObject %float %87
// + %79 = OpCopyObject %float %83
//   OpStore %colour %79
//   OpBranch %32
//
//   %39 = OpLoad %36 %levels
//   %43 = OpLoad %v2float %uv
// - %45 = OpImageSampleImplicitLod %v4float %39 %43 Bias %float_1
// + %94 = OpExtInst %float %1 Exp2 %float_1
// + %95 = OpCompositeConstruct %v2float %94 %94
// + %96 = OpFMul %v2float %92 %95
// + %97 = OpFMul %v2float %93 %95
// + %45 = OpImageSampleExplicitLod %v4float %39 %43 Grad %96 %97
//   %46 = OpCompositeExtract %float %45 0
//   OpStore %colour %46
//
//   %52 = OpCompositeExtract %float %49 1
//   %53 = OpCompositeConstruct %v3float %51 %52 %float_2
// - %54 = OpImageSampleProjImplicitLod %v4float %48 %53
// + %54 = OpImageSampleProjExplicitLod %v4float %48 %53 Grad %104 %105
//   %55 = OpCompositeExtract %float %54 0
//   OpStore %colour %55
//
//   %68 = OpCompositeExtract %float %62 1
//   %69 = OpCompositeConstruct %v3float %67 %68 %66
// - %70 = OpImageSampleImplicitLod %v4float %61 %69
// + %70 = OpImageSampleExplicitLod %v4float %61 %69 Grad %110 %111
//   %71 = OpVectorShuffle %v2float %70 %70 0 1
//   %74 = OpDot %float %71 %73
//
//   OpReturn
//   OpFunctionEnd
// - %slope_f1_ = OpFunction %float None %8
// - %x = OpFunctionParameter %_ptr_Function_float
// - %11 = OpLabel
// - %12 = OpLoad %float %x
// - %14 = OpFMul %float %12 %float_2
// - %15 = OpDPdx %float %14
// - OpReturnValue %15
// - OpFunctionEnd
