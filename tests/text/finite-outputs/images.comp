#version 450
layout(binding = 0, rgba16f) uniform image2DMS colours;
layout(binding = 1, r32ui) uniform uimage2D counts;
void main() {
    imageStore(colours, ivec2(0), 1, imageLoad(colours, ivec2(1), 0));
    imageStore(counts, ivec2(0), uvec4(1));
}

// Changes
// + %uint_2147483647 = OpConstant %uint 2147483647
// + %30 = OpConstantComposite %v4uint %uint_2147483647 %uint_2147483647 %uint_2147483647 %uint_2147483647
// + %uint_2139095041 = OpConstant %uint 2139095041
// + %33 = OpConstantComposite %v4uint %uint_2139095041 %uint_2139095041 %uint_2139095041 %uint_2139095041
// + %bool = OpTypeBool
// + %v4bool = OpTypeVector %bool 4
// + %float_0 = OpConstant %float 0
// + %38 = OpConstantComposite %v4float %float_0 %float_0 %float_0 %float_0
//
//   %16 = OpLoad %7 %colours
//   %19 = OpImageRead %v4float %16 %17 Sample %int_0
// - OpImageWrite %10 %14 %19 Sample %int_1
// + %28 = OpBitcast %v4uint %19
// + %31 = OpBitwiseAnd %v4uint %28 %30
// + %36 = OpUGreaterThanEqual %v4bool %31 %33
// + %39 = OpSelect %v4float %36 %38 %19
// + OpImageWrite %10 %14 %39 Sample %int_1
//   %24 = OpLoad %21 %counts
//   OpImageWrite %24 %14 %27
