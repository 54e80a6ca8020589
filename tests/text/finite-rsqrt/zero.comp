//! buffer 0.0 0.0 0.0 -4.0 0.0 0.25
//! values 0.0 0.0 0.0 -1.0 0.0 2.0
//! fails-bare lavapipe
#version 450
layout(binding = 0) buffer B { vec2 zero, down, x; };
void main() {
    zero = normalize(zero);
    down = round(normalize(down));
    x = vec2(x.x, 1) * round(inversesqrt(x));
}

// Changes
// + %float_1_17549435en38 = OpConstant %float 1.17549435e-38
// + %bool = OpTypeBool
// + %float_0 = OpConstant %float 0
// + %44 = OpConstantComposite %v2float %float_0 %float_0
// + %v2bool = OpTypeVector %bool 2
// + %54 = OpConstantComposite %v2float %float_1_17549435en38 %float_1_17549435en38
//
//   %14 = OpAccessChain %_ptr_StorageBuffer_v2float %_ %int_0
//   %15 = OpLoad %v2float %14
// - %16 = OpExtInst %v2float %1 Normalize %15
// + %38 = OpDot %float %15 %15
// + %41 = OpFOrdLessThan %bool %38 %float_1_17549435en38
// + %42 = OpExtInst %v2float %1 Normalize %15
// + %46 = OpCompositeConstruct %v2bool %41 %41
// + %16 = OpSelect %v2float %46 %44 %42
//   %17 = OpAccessChain %_ptr_StorageBuffer_v2float %_ %int_0
//   OpStore %17 %16
//   %19 = OpAccessChain %_ptr_StorageBuffer_v2float %_ %int_1
//   %20 = OpLoad %v2float %19
// - %21 = OpExtInst %v2float %1 Normalize %20
// + %48 = OpDot %float %20 %20
// + %49 = OpFOrdLessThan %bool %48 %float_1_17549435en38
// + %50 = OpExtInst %v2float %1 Normalize %20
// + %51 = OpCompositeConstruct %v2bool %49 %49
// + %21 = OpSelect %v2float %51 %44 %50
//   %22 = OpExtInst %v2float %1 Round %21
//   %23 = OpAccessChain %_ptr_StorageBuffer_v2float %_ %int_1
//
//   %32 = OpAccessChain %_ptr_StorageBuffer_v2float %_ %int_2
//   %33 = OpLoad %v2float %32
// - %34 = OpExtInst %v2float %1 InverseSqrt %33
// + %53 = OpExtInst %v2float %1 FAbs %33
// + %55 = OpFOrdLessThan %v2bool %53 %54
// + %56 = OpSelect %v2float %55 %54 %33
// + %34 = OpExtInst %v2float %1 InverseSqrt %56
//   %35 = OpExtInst %v2float %1 Round %34
//   %36 = OpFMul %v2float %31 %35
