// The last has no zero.
//! buffer 0.0 0x7f800000 NaN 2.0
//! values 0.0 0.0 4.0 2.0 2.0 2.0 0.0 4.0
//! fails-bare lavapipe
#version 450
layout(binding = 0) buffer B { float v[]; };
void main() {
    float zero = v[0], endless = v[1], nan = v[2], two = v[3];
    v[0] = zero * endless;
    v[1] = nan * zero;
    v[2] = dot(vec3(zero, nan, two), vec3(endless, zero, two));
    v[3] = fma(endless, zero, two);
    v[4] = mix(two, endless, zero);
    v[5] = mix(nan, two, two - 1);
    v[6] = (vec2(two, endless) * zero).y;
    v[7] = two * two;
}

// Changes
// + %float_0 = OpConstant %float 0
// + %bool = OpTypeBool
// + %96 = OpConstantComposite %v3float %float_0 %float_0 %float_0
// + %v3bool = OpTypeVector %bool 3
// + %119 = OpConstantComposite %v2float %float_0 %float_0
// + %v2bool = OpTypeVector %bool 2
//
//   %30 = OpLoad %float %zero
//   %31 = OpLoad %float %endless
// - %32 = OpFMul %float %30 %31
// + %86 = OpFOrdEqual %bool %31 %float_0
// + %87 = OpSelect %float %86 %float_0 %30
// + %88 = OpFOrdEqual %bool %30 %float_0
// + %89 = OpSelect %float %88 %float_0 %31
// + %32 = OpFMul %float %87 %89
//   %33 = OpAccessChain %_ptr_StorageBuffer_float %_ %int_0 %int_0
//   OpStore %33 %32
//   %34 = OpLoad %float %nan
//   %35 = OpLoad %float %zero
// - %36 = OpFMul %float %34 %35
// + %91 = OpFOrdEqual %bool %35 %float_0
// + %92 = OpSelect %float %91 %float_0 %34
// + %93 = OpFOrdEqual %bool %34 %float_0
// + %94 = OpSelect %float %93 %float_0 %35
// + %36 = OpFMul %float %92 %94
//   %37 = OpAccessChain %_ptr_StorageBuffer_float %_ %int_0 %int_1
//   OpStore %37 %36
//
//   %45 = OpLoad %float %two
//   %46 = OpCompositeConstruct %v3float %43 %44 %45
// - %47 = OpDot %float %42 %46
// + %98 = OpFOrdEqual %v3bool %46 %96
// + %99 = OpSelect %v3float %98 %96 %42
// + %100 = OpFOrdEqual %v3bool %42 %96
// + %101 = OpSelect %v3float %100 %96 %46
// + %47 = OpDot %float %99 %101
//   %48 = OpAccessChain %_ptr_StorageBuffer_float %_ %int_0 %int_2
//   OpStore %48 %47
//
//   %50 = OpLoad %float %zero
//   %51 = OpLoad %float %two
// - %52 = OpExtInst %float %1 Fma %49 %50 %51
// + %103 = OpFOrdEqual %bool %50 %float_0
// + %104 = OpSelect %float %103 %float_0 %49
// + %105 = OpFOrdEqual %bool %49 %float_0
// + %106 = OpSelect %float %105 %float_0 %50
// + %52 = OpExtInst %float %1 Fma %104 %106 %51
//   %53 = OpAccessChain %_ptr_StorageBuffer_float %_ %int_0 %int_3
//   OpStore %53 %52
//
//   %56 = OpLoad %float %endless
//   %57 = OpLoad %float %zero
// - %58 = OpExtInst %float %1 FMix %55 %56 %57
// + %108 = OpFOrdEqual %bool %57 %float_0
// + %109 = OpFOrdEqual %bool %57 %float_1
// + %110 = OpSelect %float %109 %float_0 %55
// + %111 = OpSelect %float %108 %float_0 %56
// + %58 = OpExtInst %float %1 FMix %110 %111 %57
//   %59 = OpAccessChain %_ptr_StorageBuffer_float %_ %int_0 %int_4
//   OpStore %59 %58
//
//   %63 = OpLoad %float %two
//   %65 = OpFSub %float %63 %float_1
// - %66 = OpExtInst %float %1 FMix %61 %62 %65
// + %113 = OpFOrdEqual %bool %65 %float_0
// + %114 = OpFOrdEqual %bool %65 %float_1
// + %115 = OpSelect %float %114 %float_0 %61
// + %116 = OpSelect %float %113 %float_0 %62
// + %66 = OpExtInst %float %1 FMix %115 %116 %65
//   %67 = OpAccessChain %_ptr_StorageBuffer_float %_ %int_0 %int_5
//   OpStore %67 %66
//
//   %72 = OpCompositeConstruct %v2float %69 %70
//   %73 = OpLoad %float %zero
// - %74 = OpVectorTimesScalar %v2float %72 %73
// + %118 = OpCompositeConstruct %v2float %73 %73
// + %121 = OpFOrdEqual %v2bool %118 %119
// + %122 = OpSelect %v2float %121 %119 %72
// + %123 = OpFOrdEqual %v2bool %72 %119
// + %124 = OpSelect %v2float %123 %119 %118
// + %74 = OpFMul %v2float %122 %124
//   %77 = OpCompositeExtract %float %74 1
//   %78 = OpAccessChain %_ptr_StorageBuffer_float %_ %int_0 %int_6
//
//   %80 = OpLoad %float %two
//   %81 = OpLoad %float %two
// - %82 = OpFMul %float %80 %81
// + %126 = OpFOrdEqual %bool %81 %float_0
// + %127 = OpSelect %float %126 %float_0 %80
// + %128 = OpFOrdEqual %bool %80 %float_0
// + %129 = OpSelect %float %128 %float_0 %81
// + %82 = OpFMul %float %127 %129
//   %83 = OpAccessChain %_ptr_StorageBuffer_float %_ %int_0 %int_7
//   OpStore %83 %82
