// The function whose types are the operation's wins. The instruction inside one is the driver's.
//! spirv 1.0
//! buffer 0.0 1.0 0.0
//! values 120.0 121.0 110.0
//! fails-bare lavapipe
#version 450
layout(binding = 0) buffer B { vec2 pair; float single; };
void main() {
    pair = sin(pair);
    single = sin(single);
}

// Changes
// + %29 = OpTypeFunction %v2float %v2float
// + %float_20 = OpConstant %float 20
// + %_ptr_Function_float = OpTypePointer Function %float
// + %37 = OpTypeFunction %float %_ptr_Function_float
// + %float_100 = OpConstant %float 100
// + %39 = OpTypeFunction %float %float
// + %float_10 = OpConstant %float 10
//
//   %14 = OpAccessChain %_ptr_Uniform_v2float %_ %int_0
//   %15 = OpLoad %v2float %14
// - %16 = OpExtInst %v2float %1 Sin %15
// + %45 = OpFunctionCall %v2float %24 %15
// + %46 = OpCompositeExtract %float %45 0
// + %47 = OpFunctionCall %float %40 %46
// + %48 = OpCompositeExtract %float %45 1
// + %49 = OpFunctionCall %float %40 %48
// + %16 = OpCompositeConstruct %v2float %47 %49
//   %17 = OpAccessChain %_ptr_Uniform_v2float %_ %int_0
//   OpStore %17 %16
//   %20 = OpAccessChain %_ptr_Uniform_float %_ %int_1
//   %21 = OpLoad %float %20
// - %22 = OpExtInst %float %1 Sin %21
// + %63 = OpFunctionCall %float %58 %21
// + %22 = OpFunctionCall %float %40 %63
//   %23 = OpAccessChain %_ptr_Uniform_float %_ %int_1
//   OpStore %23 %22
//   OpReturn
//   OpFunctionEnd
// + %24 = OpFunction %v2float None %29
// + %25 = OpFunctionParameter %v2float
// + %26 = OpLabel
// + %27 = OpCompositeConstruct %v2float %float_20 %float_20
// + %28 = OpFAdd %v2float %25 %27
// + OpReturnValue %28
// + OpFunctionEnd
// + %31 = OpFunction %float None %37
// + %32 = OpFunctionParameter %_ptr_Function_float
// + %33 = OpLabel
// + %34 = OpLoad %float %32
// + %35 = OpFAdd %float %34 %float_100
// + OpReturnValue %35
// + OpFunctionEnd
// + %40 = OpFunction %float None %39
// + %41 = OpFunctionParameter %float
// + %42 = OpLabel
// + %43 = OpVariable %_ptr_Function_float Function
// + OpStore %43 %41
// + %44 = OpFunctionCall %float %31 %43
// + OpReturnValue %44
// + OpFunctionEnd
// + %51 = OpFunction %float None %37
// + %52 = OpFunctionParameter %_ptr_Function_float
// + %53 = OpLabel
// + %54 = OpLoad %float %52
// + %55 = OpExtInst %float %1 Sin %54
// + %56 = OpFAdd %float %55 %float_10
// + OpReturnValue %56
// + OpFunctionEnd
// + %58 = OpFunction %float None %39
// + %59 = OpFunctionParameter %float
// + %60 = OpLabel
// + %61 = OpVariable %_ptr_Function_float Function
// + OpStore %61 %59
// + %62 = OpFunctionCall %float %51 %61
// + OpReturnValue %62
// + OpFunctionEnd
