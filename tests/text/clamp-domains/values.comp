// Each operand is outside its domain, and the last is inside.
//! buffer -0.25 0.0 2.0
//! values 0.0 0.0 1.0 1.0 1.0 0.0 0.0 0.0 0.0 0.0 0.5 1.0 0.0 1.0 0.5
//! fails-bare lavapipe
#version 450
layout(binding = 0) buffer B { float v[]; };
void main() {
    float negative = v[0], zero = v[1], two = v[2];
    v[0] = sqrt(negative);
    v[1] = pow(negative, two);
    v[2] = float(abs(pow(zero, zero) - 1) < 0.001);
    v[3] = float(log2(negative) < -100 && log2(negative) > -200 && inversesqrt(zero) < 1e30);
    v[4] = float(asin(two) > 1.57 && acos(-two) > 3.14);
    v[5] = normalize(vec3(zero)).y;
    v[6] = round(atan(zero, zero));
    v[7] = zero / zero;
    v[8] = mod(two, zero);
    v[9] = clamp(negative, two, zero);
    v[10] = smoothstep(two, zero, 1.0);
    v[11] = smoothstep(zero, zero, two);
    v[12] = smoothstep(zero, zero, negative);
    v[13] = normalize(vec2(zero, two)).y;
    v[14] = sqrt(-negative);
}

// Changes
// + %float_1_17549435en38 = OpConstant %float 1.17549435e-38
// + %float_n1 = OpConstant %float -1
// + %182 = OpConstantComposite %v3float %float_1 %float_1 %float_1
// + %v3bool = OpTypeVector %bool 3
// + %187 = OpConstantComposite %v3float %float_0 %float_0 %float_0
// + %236 = OpConstantComposite %v2float %float_1 %float_1
// + %v2bool = OpTypeVector %bool 2
// + %241 = OpConstantComposite %v2float %float_0 %float_0
//
//   OpStore %two %25
//   %26 = OpLoad %float %negative
// - %27 = OpExtInst %float %1 Sqrt %26
// + %142 = OpFOrdLessThan %bool %26 %float_0
// + %143 = OpSelect %float %142 %float_0 %26
// + %27 = OpExtInst %float %1 Sqrt %143
//   %28 = OpAccessChain %_ptr_StorageBuffer_float %_ %int_0 %int_0
//   OpStore %28 %27
//   %29 = OpLoad %float %negative
//   %30 = OpLoad %float %two
// - %31 = OpExtInst %float %1 Pow %29 %30
// + %145 = OpFOrdLessThan %bool %29 %float_0
// + %146 = OpSelect %float %145 %float_0 %29
// + %147 = OpFOrdLessThanEqual %bool %30 %float_0
// + %149 = OpFOrdLessThan %bool %29 %float_1_17549435en38
// + %150 = OpSelect %float %149 %float_1_17549435en38 %29
// + %151 = OpSelect %float %147 %150 %146
// + %31 = OpExtInst %float %1 Pow %151 %30
//   %32 = OpAccessChain %_ptr_StorageBuffer_float %_ %int_0 %int_1
//   OpStore %32 %31
//   %33 = OpLoad %float %zero
//   %34 = OpLoad %float %zero
// - %35 = OpExtInst %float %1 Pow %33 %34
// + %153 = OpFOrdLessThan %bool %33 %float_0
// + %154 = OpSelect %float %153 %float_0 %33
// + %155 = OpFOrdLessThanEqual %bool %34 %float_0
// + %156 = OpFOrdLessThan %bool %33 %float_1_17549435en38
// + %157 = OpSelect %float %156 %float_1_17549435en38 %33
// + %158 = OpSelect %float %155 %157 %154
// + %35 = OpExtInst %float %1 Pow %158 %34
//   %37 = OpFSub %float %35 %float_1
//   %38 = OpExtInst %float %1 FAbs %37
//
//   OpStore %44 %43
//   %46 = OpLoad %float %negative
// - %47 = OpExtInst %float %1 Log2 %46
// + %160 = OpFOrdLessThan %bool %46 %float_1_17549435en38
// + %161 = OpSelect %float %160 %float_1_17549435en38 %46
// + %47 = OpExtInst %float %1 Log2 %161
//   %49 = OpFOrdLessThan %bool %47 %float_n100
//   OpSelectionMerge %51 None
//
//   %50 = OpLabel
//   %52 = OpLoad %float %negative
// - %53 = OpExtInst %float %1 Log2 %52
// + %163 = OpFOrdLessThan %bool %52 %float_1_17549435en38
// + %164 = OpSelect %float %163 %float_1_17549435en38 %52
// + %53 = OpExtInst %float %1 Log2 %164
//   %55 = OpFOrdGreaterThan %bool %53 %float_n200
//   OpBranch %51
//
//   %57 = OpLabel
//   %59 = OpLoad %float %zero
// - %60 = OpExtInst %float %1 InverseSqrt %59
// + %166 = OpFOrdLessThan %bool %59 %float_1_17549435en38
// + %167 = OpSelect %float %166 %float_1_17549435en38 %59
// + %60 = OpExtInst %float %1 InverseSqrt %167
//   %62 = OpFOrdLessThan %bool %60 %float_1_00000002e_30
//   OpBranch %58
//
//   OpStore %65 %64
//   %67 = OpLoad %float %two
// - %68 = OpExtInst %float %1 Asin %67
// + %170 = OpFOrdLessThan %bool %67 %float_n1
// + %171 = OpSelect %float %170 %float_n1 %67
// + %172 = OpFOrdGreaterThan %bool %171 %float_1
// + %173 = OpSelect %float %172 %float_1 %171
// + %68 = OpExtInst %float %1 Asin %173
//   %70 = OpFOrdGreaterThan %bool %68 %float_1_57000005
//   OpSelectionMerge %72 None
//
//   %73 = OpLoad %float %two
//   %74 = OpFNegate %float %73
// - %75 = OpExtInst %float %1 Acos %74
// + %175 = OpFOrdLessThan %bool %74 %float_n1
// + %176 = OpSelect %float %175 %float_n1 %74
// + %177 = OpFOrdGreaterThan %bool %176 %float_1
// + %178 = OpSelect %float %177 %float_1 %176
// + %75 = OpExtInst %float %1 Acos %178
//   %77 = OpFOrdGreaterThan %bool %75 %float_3_1400001
//   OpBranch %72
//
//   %82 = OpLoad %float %zero
//   %84 = OpCompositeConstruct %v3float %82 %82 %82
// - %85 = OpExtInst %v3float %1 Normalize %84
// + %180 = OpDot %float %84 %84
// + %181 = OpFOrdLessThan %bool %180 %float_1_17549435en38
// + %184 = OpCompositeConstruct %v3bool %181 %181 %181
// + %185 = OpSelect %v3float %184 %182 %84
// + %186 = OpExtInst %v3float %1 Normalize %185
// + %188 = OpCompositeConstruct %v3bool %181 %181 %181
// + %85 = OpSelect %v3float %188 %187 %186
//   %88 = OpCompositeExtract %float %85 1
//   %89 = OpAccessChain %_ptr_StorageBuffer_float %_ %int_0 %int_5
//
//   %91 = OpLoad %float %zero
//   %92 = OpLoad %float %zero
// - %93 = OpExtInst %float %1 Atan2 %91 %92
// + %190 = OpFOrdEqual %bool %91 %float_0
// + %191 = OpFOrdEqual %bool %92 %float_0
// + %192 = OpLogicalAnd %bool %190 %191
// + %193 = OpSelect %float %192 %float_1 %92
// + %93 = OpExtInst %float %1 Atan2 %91 %193
//   %94 = OpExtInst %float %1 Round %93
//   %95 = OpAccessChain %_ptr_StorageBuffer_float %_ %int_0 %int_6
//
//   %97 = OpLoad %float %zero
//   %98 = OpLoad %float %zero
// - %99 = OpFDiv %float %97 %98
// + %195 = OpFOrdEqual %bool %97 %float_0
// + %196 = OpFOrdEqual %bool %98 %float_0
// + %197 = OpLogicalAnd %bool %195 %196
// + %198 = OpSelect %float %197 %float_1 %98
// + %99 = OpFDiv %float %97 %198
//   %100 = OpAccessChain %_ptr_StorageBuffer_float %_ %int_0 %int_7
//   OpStore %100 %99
//   %102 = OpLoad %float %two
//   %103 = OpLoad %float %zero
// - %104 = OpFMod %float %102 %103
// + %200 = OpFOrdEqual %bool %103 %float_0
// + %201 = OpSelect %float %200 %float_0 %102
// + %202 = OpSelect %float %200 %float_1 %103
// + %104 = OpFMod %float %201 %202
//   %105 = OpAccessChain %_ptr_StorageBuffer_float %_ %int_0 %int_8
//   OpStore %105 %104
//
//   %108 = OpLoad %float %two
//   %109 = OpLoad %float %zero
// - %110 = OpExtInst %float %1 FClamp %107 %108 %109
// + %204 = OpFOrdLessThan %bool %109 %108
// + %205 = OpSelect %float %204 %109 %108
// + %110 = OpExtInst %float %1 FClamp %107 %205 %109
//   %111 = OpAccessChain %_ptr_StorageBuffer_float %_ %int_0 %int_9
//   OpStore %111 %110
//   %113 = OpLoad %float %two
//   %114 = OpLoad %float %zero
// - %115 = OpExtInst %float %1 SmoothStep %113 %114 %float_1
// + %207 = OpFSub %float %114 %113
// + %208 = OpFSub %float %float_1 %113
// + %209 = OpFOrdEqual %bool %207 %float_0
// + %210 = OpFOrdLessThan %bool %float_1 %113
// + %211 = OpSelect %float %209 %float_1 %207
// + %212 = OpFDiv %float %208 %211
// + %213 = OpSelect %float %210 %float_0 %float_1
// + %214 = OpSelect %float %209 %213 %212
// + %115 = OpExtInst %float %1 SmoothStep %float_0 %float_1 %214
//   %116 = OpAccessChain %_ptr_StorageBuffer_float %_ %int_0 %int_10
//   OpStore %116 %115
//
//   %119 = OpLoad %float %zero
//   %120 = OpLoad %float %two
// - %121 = OpExtInst %float %1 SmoothStep %118 %119 %120
// + %216 = OpFSub %float %119 %118
// + %217 = OpFSub %float %120 %118
// + %218 = OpFOrdEqual %bool %216 %float_0
// + %219 = OpFOrdLessThan %bool %120 %118
// + %220 = OpSelect %float %218 %float_1 %216
// + %221 = OpFDiv %float %217 %220
// + %222 = OpSelect %float %219 %float_0 %float_1
// + %223 = OpSelect %float %218 %222 %221
// + %121 = OpExtInst %float %1 SmoothStep %float_0 %float_1 %223
//   %122 = OpAccessChain %_ptr_StorageBuffer_float %_ %int_0 %int_11
//   OpStore %122 %121
//
//   %125 = OpLoad %float %zero
//   %126 = OpLoad %float %negative
// - %127 = OpExtInst %float %1 SmoothStep %124 %125 %126
// + %225 = OpFSub %float %125 %124
// + %226 = OpFSub %float %126 %124
// + %227 = OpFOrdEqual %bool %225 %float_0
// + %228 = OpFOrdLessThan %bool %126 %124
// + %229 = OpSelect %float %227 %float_1 %225
// + %230 = OpFDiv %float %226 %229
// + %231 = OpSelect %float %228 %float_0 %float_1
// + %232 = OpSelect %float %227 %231 %230
// + %127 = OpExtInst %float %1 SmoothStep %float_0 %float_1 %232
//   %128 = OpAccessChain %_ptr_StorageBuffer_float %_ %int_0 %int_12
//   OpStore %128 %127
//
//   %131 = OpLoad %float %two
//   %133 = OpCompositeConstruct %v2float %130 %131
// - %134 = OpExtInst %v2float %1 Normalize %133
// + %234 = OpDot %float %133 %133
// + %235 = OpFOrdLessThan %bool %234 %float_1_17549435en38
// + %238 = OpCompositeConstruct %v2bool %235 %235
// + %239 = OpSelect %v2float %238 %236 %133
// + %240 = OpExtInst %v2float %1 Normalize %239
// + %242 = OpCompositeConstruct %v2bool %235 %235
// + %134 = OpSelect %v2float %242 %241 %240
//   %135 = OpCompositeExtract %float %134 1
//   %136 = OpAccessChain %_ptr_StorageBuffer_float %_ %int_0 %int_13
//
//   %138 = OpLoad %float %negative
//   %139 = OpFNegate %float %138
// - %140 = OpExtInst %float %1 Sqrt %139
// + %244 = OpFOrdLessThan %bool %139 %float_0
// + %245 = OpSelect %float %244 %float_0 %139
// + %140 = OpExtInst %float %1 Sqrt %245
//   %141 = OpAccessChain %_ptr_StorageBuffer_float %_ %int_0 %int_14
//   OpStore %141 %140
