#version 450
// Bare, the gradients select the same levels: 2 unscaled, and then 4, 1 and 3.
//! pixels 2413*8
layout(location = 0) in vec2 uv;
layout(location = 0) out float pixel;
layout(set = 1, binding = 1) uniform sampler2D picture;
layout(set = 1, binding = 2) uniform sampler2DArray layers;
void main() {
    vec2 across = dFdx(uv), down = dFdy(uv);
    pixel = 1000 * textureGrad(picture, uv, across, down).x
        + 100 * textureGrad(picture, uv, across * 4, vec2(-4) * down).x
        + 10 * textureGrad(layers, vec3(uv, 1), across / 2, down / 2).x
        + textureGrad(picture, uv.yx, vec2(across.y * 2, dFdx(uv.x) * 2), down.yx * 2).x;
}

// Changes
// + %float_1_17549435en38 = OpConstant %float 1.17549435e-38
//
//   %26 = OpLoad %v2float %across
//   %27 = OpLoad %v2float %down
// - %29 = OpImageSampleExplicitLod %v4float %24 %25 Grad %26 %27
// + %92 = OpExtInst %float %1 FAbs %float_1
// + %93 = OpExtInst %float %1 FMax %float_1_17549435en38 %92
// + %94 = OpExtInst %float %1 Log2 %93
// + %29 = OpImageSampleImplicitLod %v4float %24 %25 Bias %94
//   %32 = OpCompositeExtract %float %29 0
//   %33 = OpFMul %float %float_1000 %32
//
//   %42 = OpLoad %v2float %down
//   %43 = OpFMul %v2float %41 %42
// - %44 = OpImageSampleExplicitLod %v4float %35 %36 Grad %39 %43
// + %95 = OpFMul %float %float_1 %float_4
// + %96 = OpExtInst %float %1 FAbs %95
// + %97 = OpExtInst %float %1 FMax %float_1_17549435en38 %96
// + %98 = OpCompositeExtract %float %41 0
// + %99 = OpFMul %float %float_1 %98
// + %100 = OpExtInst %float %1 FAbs %99
// + %101 = OpExtInst %float %1 FMax %97 %100
// + %102 = OpCompositeExtract %float %41 1
// + %103 = OpFMul %float %float_1 %102
// + %104 = OpExtInst %float %1 FAbs %103
// + %105 = OpExtInst %float %1 FMax %101 %104
// + %106 = OpExtInst %float %1 Log2 %105
// + %44 = OpImageSampleImplicitLod %v4float %35 %36 Bias %106
//   %45 = OpCompositeExtract %float %44 0
//   %46 = OpFMul %float %float_100 %45
//
//   %65 = OpCompositeConstruct %v2float %float_2 %float_2
//   %66 = OpFDiv %v2float %64 %65
// - %67 = OpImageSampleExplicitLod %v4float %53 %59 Grad %63 %66
// + %107 = OpCompositeExtract %float %62 0
// + %108 = OpFDiv %float %float_1 %107
// + %109 = OpExtInst %float %1 FAbs %108
// + %110 = OpExtInst %float %1 FMax %float_1_17549435en38 %109
// + %111 = OpCompositeExtract %float %62 1
// + %112 = OpFDiv %float %float_1 %111
// + %113 = OpExtInst %float %1 FAbs %112
// + %114 = OpExtInst %float %1 FMax %110 %113
// + %115 = OpCompositeExtract %float %65 0
// + %116 = OpFDiv %float %float_1 %115
// + %117 = OpExtInst %float %1 FAbs %116
// + %118 = OpExtInst %float %1 FMax %114 %117
// + %119 = OpCompositeExtract %float %65 1
// + %120 = OpFDiv %float %float_1 %119
// + %121 = OpExtInst %float %1 FAbs %120
// + %122 = OpExtInst %float %1 FMax %118 %121
// + %123 = OpExtInst %float %1 Log2 %122
// + %67 = OpImageSampleImplicitLod %v4float %53 %59 Bias %123
//   %68 = OpCompositeExtract %float %67 0
//   %69 = OpFMul %float %float_10 %68
//
//   %86 = OpVectorShuffle %v2float %85 %85 1 0
//   %87 = OpVectorTimesScalar %v2float %86 %float_2
// - %88 = OpImageSampleExplicitLod %v4float %71 %73 Grad %84 %87
// + %124 = OpFMul %float %float_1 %float_2
// + %125 = OpExtInst %float %1 FAbs %124
// + %126 = OpExtInst %float %1 FMax %float_1_17549435en38 %125
// + %127 = OpExtInst %float %1 Log2 %126
// + %88 = OpImageSampleImplicitLod %v4float %71 %73 Bias %127
//   %89 = OpCompositeExtract %float %88 0
//   %90 = OpFAdd %float %70 %89
