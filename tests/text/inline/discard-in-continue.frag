// The call in the loop's continue construct stays, since its function discards.
//! pixels 2.0 2.0 -1.0 -1.0 2.0 2.0 -1.0 -1.0
#version 450
layout(location = 1) in vec4 place;
layout(location = 0) out float colour;
void step_or_discard(inout float i) { if (place.x > 2) discard; i++; }
void step(inout float i) { step_or_discard(i); }
void main() {
    float i = 0;
    for (; i < 2; step(i)) {}
    colour = i;
}

// Changes
// - OpName %step_f1_ "step(f1;"
// - OpName %i_0 "i"
// + OpName %i_0 "i"
// - OpName %i_1 "i"
// - OpName %param_0 "param"
//
//   %main = OpFunction %void None %3
//   %5 = OpLabel
// - %i_1 = OpVariable %_ptr_Function_float Function
// - %param_0 = OpVariable %_ptr_Function_float Function
// - OpStore %i_1 %float_0
// + %52 = OpVariable %_ptr_Function_float Function
// + %i_0 = OpVariable %_ptr_Function_float Function
// + %param = OpVariable %_ptr_Function_float Function
// + OpStore %i_0 %float_0
//   OpBranch %38
//   %38 = OpLabel
//
//   OpBranch %42
//   %42 = OpLabel
// - %43 = OpLoad %float %i_1
// + %43 = OpLoad %float %i_0
//   %44 = OpFOrdLessThan %bool %43 %float_2
//   OpBranchConditional %44 %39 %40
//
//   OpBranch %41
//   %41 = OpLabel
// - %46 = OpLoad %float %i_1
// - OpStore %param_0 %46
// - %47 = OpFunctionCall %void %step_f1_ %param_0
// - %48 = OpLoad %float %param_0
// - OpStore %i_1 %48
// + %46 = OpLoad %float %i_0
// + OpStore %param %46
// + %53 = OpLoad %float %param
// + OpStore %52 %53
// + %54 = OpFunctionCall %void %step_or_discard_f1_ %52
// + %55 = OpLoad %float %52
// + OpStore %param %55
// + %48 = OpLoad %float %param
// + OpStore %i_0 %48
//   OpBranch %38
//   %40 = OpLabel
// - %51 = OpLoad %float %i_1
// + %51 = OpLoad %float %i_0
//   OpStore %colour %51
//   OpReturn
//
//   OpReturn
//   OpFunctionEnd
// - %step_f1_ = OpFunction %void None %8
// - %i_0 = OpFunctionParameter %_ptr_Function_float
// - %14 = OpLabel
// - %param = OpVariable %_ptr_Function_float Function
// - %33 = OpLoad %float %i_0
// - OpStore %param %33
// - %34 = OpFunctionCall %void %step_or_discard_f1_ %param
// - %35 = OpLoad %float %param
// - OpStore %i_0 %35
// - OpReturn
// - OpFunctionEnd
