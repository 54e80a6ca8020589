// Images and samplers as arguments.
//! pixels 2.0*8
#version 450
layout(location = 0) in vec2 uv;
layout(location = 0) out float colour;
layout(set = 1, binding = 4) uniform texture2D images[4];
layout(set = 1, binding = 5) uniform sampler nearest;
vec2 same(vec2 v) { if (v.x < 0) return -v; return v; }
float level(texture2D image, sampler s) { return texture(sampler2D(image, s), same(uv)).r; }
void main() { colour = level(images[1], nearest); }

// Changes
// - OpName %same_vf2_ "same(vf2;"
// - OpName %v "v"
// - OpName %level_t21_p1_ "level(t21;p1;"
// - OpName %image "image"
// - OpName %s "s"
// - OpName %param "param"
// + %63 = OpConstantNull %v2float
//
//   %main = OpFunction %void None %3
//   %5 = OpLabel
// + %70 = OpVariable %_ptr_Function_v2float Function
// + %78 = OpVariable %_ptr_Function_v2float Function
//   %61 = OpAccessChain %_ptr_UniformConstant_13 %images %int_1
// - %62 = OpFunctionCall %float %level_t21_p1_ %61 %nearest
// + %71 = OpLoad %13 %61
// + %72 = OpLoad %15 %nearest
// + %73 = OpSampledImage %40 %71 %72
// + %74 = OpLoad %v2float %uv
// + OpStore %70 %74
// + OpStore %78 %63
// + OpBranch %79
// + %79 = OpLabel
// + OpLoopMerge %90 %80 None
// + OpBranch %81
// + %80 = OpLabel
// + OpBranch %79
// + %81 = OpLabel
// + %82 = OpAccessChain %_ptr_Function_float %70 %uint_0
// + %83 = OpLoad %float %82
// + %84 = OpFOrdLessThan %bool %83 %float_0
// + OpSelectionMerge %88 None
// + OpBranchConditional %84 %85 %88
// + %85 = OpLabel
// + %86 = OpLoad %v2float %70
// + %87 = OpFNegate %v2float %86
// + OpStore %78 %87
// + OpBranch %90
// + %88 = OpLabel
// + %89 = OpLoad %v2float %70
// + OpStore %78 %89
// + OpBranch %90
// + %90 = OpLabel
// + %91 = OpLoad %v2float %78
// + %75 = OpCopyObject %v2float %91
// + %92 = OpSampledImage %40 %71 %72
// + %76 = OpImageSampleImplicitLod %v4float %92 %75
// + %77 = OpCompositeExtract %float %76 0
// + %62 = OpCopyObject %float %77
//   OpStore %colour %62
//   OpReturn
//   OpFunctionEnd
// - %same_vf2_ = OpFunction %v2float None %9
// - %v = OpFunctionParameter %_ptr_Function_v2float
// - %12 = OpLabel
// - %25 = OpAccessChain %_ptr_Function_float %v %uint_0
// - %26 = OpLoad %float %25
// - %29 = OpFOrdLessThan %bool %26 %float_0
// - OpSelectionMerge %31 None
// - OpBranchConditional %29 %30 %31
// - %30 = OpLabel
// - %32 = OpLoad %v2float %v
// - %33 = OpFNegate %v2float %32
// - OpReturnValue %33
// - %31 = OpLabel
// - %35 = OpLoad %v2float %v
// - OpReturnValue %35
// - OpFunctionEnd
// - %level_t21_p1_ = OpFunction %float None %17
// - %image = OpFunctionParameter %_ptr_UniformConstant_13
// - %s = OpFunctionParameter %_ptr_UniformConstant_15
// - %21 = OpLabel
// - %param = OpVariable %_ptr_Function_v2float Function
// - %38 = OpLoad %13 %image
// - %39 = OpLoad %15 %s
// - %41 = OpSampledImage %40 %38 %39
// - %45 = OpLoad %v2float %uv
// - OpStore %param %45
// - %46 = OpFunctionCall %v2float %same_vf2_ %param
// - %48 = OpImageSampleImplicitLod %v4float %41 %46
// - %49 = OpCompositeExtract %float %48 0
// - OpReturnValue %49
// - OpFunctionEnd
