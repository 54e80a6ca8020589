// A break, a continue, an inner count that follows the outer counter, and a loop that must stay.
//! buffer 2 5
//! values 1 4 3 5
#version 450
layout(binding = 0) buffer B { uint word[]; };
void main() {
    uint broken = 0, skipped = 0, nested = 0, open = 0, x = word[0];
    for (uint i = 0; i < 3; i++) { if (i == x) break; broken += i; }
    for (uint i = 3; i > 0; i--) { if (i == x) continue; skipped += i; }
    uint i = 1;
    do for (uint j = 0; j < i; j++) nested++; while (++i < 3);
    while (open < word[1]) open++;
    word[0] = broken, word[1] = skipped, word[2] = nested, word[3] = open;
}

// Changes
// + %true = OpConstantTrue %bool
// + %uint_2 = OpConstant %uint 2
// + %false = OpConstantFalse %bool
//
//   OpBranch %24
//   %24 = OpLabel
// - OpLoopMerge %26 %27 None
// - OpBranch %28
// - %28 = OpLabel
// - %29 = OpLoad %uint %i
// - %32 = OpULessThan %bool %29 %uint_3
// - OpBranchConditional %32 %25 %26
// - %25 = OpLabel
// - %33 = OpLoad %uint %i
// - %34 = OpLoad %uint %x
// - %35 = OpIEqual %bool %33 %34
// - OpSelectionMerge %37 None
// - OpBranchConditional %35 %36 %37
// - %36 = OpLabel
// + OpBranch %109
// + %109 = OpLabel
// + OpLoopMerge %26 %107 None
// + OpBranch %108
// + %107 = OpLabel
// + OpBranch %109
// + %108 = OpLabel
// + OpBranch %110
// + %110 = OpLabel
// + OpBranch %111
// + %111 = OpLabel
// + OpBranch %113
// + %113 = OpLabel
// + %114 = OpLoad %uint %x
// + %115 = OpIEqual %bool %uint_0 %114
// + OpSelectionMerge %117 None
// + OpBranchConditional %115 %116 %117
// + %116 = OpLabel
// + OpBranch %26
// + %117 = OpLabel
// + OpStore %broken %uint_0
// + OpBranch %118
// + %118 = OpLabel
// + OpStore %i %uint_1
// + OpBranch %119
// + %119 = OpLabel
// + OpBranch %120
// + %120 = OpLabel
// + OpBranch %121
// + %121 = OpLabel
// + OpBranch %122
// + %122 = OpLabel
// + %123 = OpLoad %uint %x
// + %124 = OpIEqual %bool %uint_1 %123
// + OpSelectionMerge %126 None
// + OpBranchConditional %124 %125 %126
// + %125 = OpLabel
// + OpBranch %26
// + %126 = OpLabel
// + OpStore %broken %uint_1
// + OpBranch %127
// + %127 = OpLabel
// + OpStore %i %uint_2
// + OpBranch %129
// + %129 = OpLabel
// + OpBranch %130
// + %130 = OpLabel
// + OpBranch %131
// + %131 = OpLabel
// + OpBranch %132
// + %132 = OpLabel
// + %133 = OpLoad %uint %x
// + %134 = OpIEqual %bool %uint_2 %133
// + OpSelectionMerge %136 None
// + OpBranchConditional %134 %135 %136
// + %135 = OpLabel
// + OpBranch %26
// + %136 = OpLabel
// + OpStore %broken %uint_3
// + OpBranch %137
// + %137 = OpLabel
// + OpStore %i %uint_3
// + OpBranch %138
// + %138 = OpLabel
// + OpBranch %139
// + %139 = OpLabel
// + OpBranch %140
// + %140 = OpLabel
//   OpBranch %26
// - %37 = OpLabel
// - %39 = OpLoad %uint %i
// - %40 = OpLoad %uint %broken
// - %41 = OpIAdd %uint %40 %39
// - OpStore %broken %41
// - OpBranch %27
// - %27 = OpLabel
// - %42 = OpLoad %uint %i
// - %44 = OpIAdd %uint %42 %int_1
// - OpStore %i %44
// - OpBranch %24
//   %26 = OpLabel
//   OpStore %i_0 %uint_3
//   OpBranch %46
//   %46 = OpLabel
// - OpLoopMerge %48 %49 None
// - OpBranch %50
// - %50 = OpLabel
// - %51 = OpLoad %uint %i_0
// - %52 = OpUGreaterThan %bool %51 %uint_0
// - OpBranchConditional %52 %47 %48
// - %47 = OpLabel
// - %53 = OpLoad %uint %i_0
// - %54 = OpLoad %uint %x
// - %55 = OpIEqual %bool %53 %54
// - OpSelectionMerge %57 None
// - OpBranchConditional %55 %56 %57
// - %56 = OpLabel
// - OpBranch %49
// - %57 = OpLabel
// - %59 = OpLoad %uint %i_0
// - %60 = OpLoad %uint %skipped
// - %61 = OpIAdd %uint %60 %59
// - OpStore %skipped %61
// - OpBranch %49
// - %49 = OpLabel
// - %62 = OpLoad %uint %i_0
// - %63 = OpISub %uint %62 %int_1
// - OpStore %i_0 %63
// - OpBranch %46
// + OpSelectionMerge %164 None
// + OpSwitch %uint_0 %155
// + %155 = OpLabel
// + OpBranch %156
// + %156 = OpLabel
// + OpBranch %157
// + %157 = OpLabel
// + %158 = OpLoad %uint %x
// + %159 = OpIEqual %bool %uint_3 %158
// + OpSelectionMerge %161 None
// + OpBranchConditional %159 %160 %161
// + %160 = OpLabel
// + OpBranch %164
// + %161 = OpLabel
// + %162 = OpLoad %uint %skipped
// + %163 = OpIAdd %uint %162 %uint_3
// + OpStore %skipped %163
// + OpBranch %164
// + %164 = OpLabel
// + OpStore %i_0 %uint_2
// + OpBranch %165
// + %165 = OpLabel
// + OpSelectionMerge %175 None
// + OpSwitch %uint_0 %166
// + %166 = OpLabel
// + OpBranch %167
// + %167 = OpLabel
// + OpBranch %168
// + %168 = OpLabel
// + %169 = OpLoad %uint %x
// + %170 = OpIEqual %bool %uint_2 %169
// + OpSelectionMerge %172 None
// + OpBranchConditional %170 %171 %172
// + %171 = OpLabel
// + OpBranch %175
// + %172 = OpLabel
// + %173 = OpLoad %uint %skipped
// + %174 = OpIAdd %uint %173 %uint_2
// + OpStore %skipped %174
// + OpBranch %175
// + %175 = OpLabel
// + OpStore %i_0 %uint_1
// + OpBranch %176
// + %176 = OpLabel
// + OpSelectionMerge %186 None
// + OpSwitch %uint_0 %177
// + %177 = OpLabel
// + OpBranch %178
// + %178 = OpLabel
// + OpBranch %179
// + %179 = OpLabel
// + %180 = OpLoad %uint %x
// + %181 = OpIEqual %bool %uint_1 %180
// + OpSelectionMerge %183 None
// + OpBranchConditional %181 %182 %183
// + %182 = OpLabel
// + OpBranch %186
// + %183 = OpLabel
// + %184 = OpLoad %uint %skipped
// + %185 = OpIAdd %uint %184 %uint_1
// + OpStore %skipped %185
// + OpBranch %186
// + %186 = OpLabel
// + OpStore %i_0 %uint_0
// + OpBranch %187
// + %187 = OpLabel
// + OpBranch %188
// + %188 = OpLabel
// + OpBranch %189
// + %189 = OpLabel
// + OpBranch %48
//   %48 = OpLabel
//   OpStore %i_1 %uint_1
//   OpBranch %66
//   %66 = OpLabel
// - OpLoopMerge %68 %69 None
// - OpBranch %67
// - %67 = OpLabel
// + OpBranch %203
// + %203 = OpLabel
// + OpBranch %204
// + %204 = OpLabel
//   OpStore %j %uint_0
// - OpBranch %71
// - %71 = OpLabel
// - OpLoopMerge %73 %74 None
// - OpBranch %75
// - %75 = OpLabel
// - %76 = OpLoad %uint %j
// - %77 = OpLoad %uint %i_1
// - %78 = OpULessThan %bool %76 %77
// - OpBranchConditional %78 %72 %73
// - %72 = OpLabel
// - %79 = OpLoad %uint %nested
// - %80 = OpIAdd %uint %79 %int_1
// - OpStore %nested %80
// - OpBranch %74
// - %74 = OpLabel
// - %81 = OpLoad %uint %j
// - %82 = OpIAdd %uint %81 %int_1
// - OpStore %j %82
// - OpBranch %71
// - %73 = OpLabel
// - OpBranch %69
// - %69 = OpLabel
// - %83 = OpLoad %uint %i_1
// - %84 = OpIAdd %uint %83 %int_1
// - OpStore %i_1 %84
// - %85 = OpULessThan %bool %84 %uint_3
// - OpBranchConditional %85 %66 %68
// + OpBranch %205
// + %205 = OpLabel
// + OpBranch %233
// + %233 = OpLabel
// + OpBranch %234
// + %234 = OpLabel
// + OpBranch %235
// + %235 = OpLabel
// + %236 = OpLoad %uint %nested
// + %237 = OpIAdd %uint %236 %int_1
// + OpStore %nested %237
// + OpBranch %238
// + %238 = OpLabel
// + OpStore %j %uint_1
// + OpBranch %239
// + %239 = OpLabel
// + OpBranch %240
// + %240 = OpLabel
// + OpBranch %241
// + %241 = OpLabel
// + OpBranch %215
// + %215 = OpLabel
// + OpBranch %216
// + %216 = OpLabel
// + OpStore %i_1 %uint_2
// + OpBranch %217
// + %217 = OpLabel
// + OpBranch %218
// + %218 = OpLabel
// + OpBranch %219
// + %219 = OpLabel
// + OpStore %j %uint_0
// + OpBranch %220
// + %220 = OpLabel
// + OpBranch %249
// + %249 = OpLabel
// + OpBranch %250
// + %250 = OpLabel
// + OpBranch %251
// + %251 = OpLabel
// + %252 = OpLoad %uint %nested
// + %253 = OpIAdd %uint %252 %int_1
// + OpStore %nested %253
// + OpBranch %254
// + %254 = OpLabel
// + OpStore %j %uint_1
// + OpBranch %255
// + %255 = OpLabel
// + OpBranch %256
// + %256 = OpLabel
// + OpBranch %257
// + %257 = OpLabel
// + OpBranch %258
// + %258 = OpLabel
// + %259 = OpLoad %uint %nested
// + %260 = OpIAdd %uint %259 %int_1
// + OpStore %nested %260
// + OpBranch %261
// + %261 = OpLabel
// + OpStore %j %uint_2
// + OpBranch %262
// + %262 = OpLabel
// + OpBranch %263
// + %263 = OpLabel
// + OpBranch %264
// + %264 = OpLabel
// + OpBranch %230
// + %230 = OpLabel
// + OpBranch %231
// + %231 = OpLabel
// + OpStore %i_1 %uint_3
// + OpBranch %68
//   %68 = OpLabel
//   OpBranch %86
