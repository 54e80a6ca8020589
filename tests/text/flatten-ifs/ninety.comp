// Invocation i gets through 83 + i of them. One of the ifs has an else.
//! buffer 0*8 83
//! values 83 84 85 86 87 88 189 90
//! fails-bare lavapipe
#version 450
layout(local_size_x = 8) in;
layout(binding = 0) buffer B { uint word[]; };
#define IN if (word[lane] < goal) { word[lane]++;
#define IN11 IN IN IN IN IN IN IN IN IN IN IN
#define OUT11 }}}}}}}}}}}
void main() {
    uint lane = gl_LocalInvocationIndex, goal = word[8] + lane;
    IN11 IN11 IN11 IN11 IN11 IN11 IN11 IN11 IN
    if (word[lane] == goal) word[lane] += 100; else { word[lane]++; IN } }
    } OUT11 OUT11 OUT11 OUT11 OUT11 OUT11 OUT11 OUT11
}

// Changes
// + %1039 = OpConstantNull %bool
// + %_ptr_Function_bool = OpTypePointer Function %bool
// + %false = OpConstantFalse %bool
// + %true = OpConstantTrue %bool
//
//   %main = OpFunction %void None %3
//   %5 = OpLabel
// + %1063 = OpVariable %_ptr_Function_bool Function %1039
// + %1065 = OpVariable %_ptr_Function_bool Function %1039
// + %1067 = OpVariable %_ptr_Function_bool Function %1039
// + %1069 = OpVariable %_ptr_Function_bool Function %1039
// + %1071 = OpVariable %_ptr_Function_bool Function %1039
// + %1041 = OpVariable %_ptr_Function_bool Function %1039
// + %1047 = OpVariable %_ptr_Function_bool Function %1039
// + %1051 = OpVariable %_ptr_Function_bool Function %1039
// + %1055 = OpVariable %_ptr_Function_bool Function %1039
// + %1059 = OpVariable %_ptr_Function_bool Function %1039
//   %lane = OpVariable %_ptr_Function_uint Function
//   %goal = OpVariable %_ptr_Function_uint Function
//
//   %28 = OpLoad %uint %goal
//   %30 = OpULessThan %bool %27 %28
// + OpStore %1041 %false
// + OpStore %1047 %false
// + OpStore %1051 %false
// + OpStore %1055 %false
// + OpStore %1059 %false
//   OpSelectionMerge %32 None
//   OpBranchConditional %30 %31 %32
//
//   %206 = OpLoad %uint %goal
//   %207 = OpULessThan %bool %205 %206
// + OpStore %1063 %207
// + OpStore %1041 %true
// + OpBranch %198
// + %198 = OpLabel
// + OpBranch %187
// + %187 = OpLabel
// + OpBranch %176
// + %176 = OpLabel
// + OpBranch %165
// + %165 = OpLabel
// + OpBranch %154
// + %154 = OpLabel
// + OpBranch %143
// + %143 = OpLabel
// + OpBranch %132
// + %132 = OpLabel
// + OpBranch %121
// + %121 = OpLabel
// + OpBranch %110
// + %110 = OpLabel
// + OpBranch %99
// + %99 = OpLabel
// + OpBranch %88
// + %88 = OpLabel
// + OpBranch %77
// + %77 = OpLabel
// + OpBranch %66
// + %66 = OpLabel
// + OpBranch %55
// + %55 = OpLabel
// + OpBranch %44
// + %44 = OpLabel
// + OpBranch %32
// + %32 = OpLabel
// + %1046 = OpLoad %bool %1041
// + OpSelectionMerge %1043 None
// + OpBranchConditional %1046 %1042 %1043
// + %1042 = OpLabel
// + %1064 = OpLoad %bool %1063
//   OpSelectionMerge %209 None
// - OpBranchConditional %207 %208 %209
// + OpBranchConditional %1064 %208 %209
//   %208 = OpLabel
//   %210 = OpLoad %uint %lane
//
//   %382 = OpLoad %uint %goal
//   %383 = OpULessThan %bool %381 %382
// + OpStore %1065 %383
// + OpStore %1047 %true
// + OpBranch %374
// + %374 = OpLabel
// + OpBranch %363
// + %363 = OpLabel
// + OpBranch %352
// + %352 = OpLabel
// + OpBranch %341
// + %341 = OpLabel
// + OpBranch %330
// + %330 = OpLabel
// + OpBranch %319
// + %319 = OpLabel
// + OpBranch %308
// + %308 = OpLabel
// + OpBranch %297
// + %297 = OpLabel
// + OpBranch %286
// + %286 = OpLabel
// + OpBranch %275
// + %275 = OpLabel
// + OpBranch %264
// + %264 = OpLabel
// + OpBranch %253
// + %253 = OpLabel
// + OpBranch %242
// + %242 = OpLabel
// + OpBranch %231
// + %231 = OpLabel
// + OpBranch %220
// + %220 = OpLabel
// + OpBranch %209
// + %209 = OpLabel
// + OpBranch %1043
// + %1043 = OpLabel
// + %1050 = OpLoad %bool %1047
// + OpSelectionMerge %1049 None
// + OpBranchConditional %1050 %1048 %1049
// + %1048 = OpLabel
// + %1066 = OpLoad %bool %1065
//   OpSelectionMerge %385 None
// - OpBranchConditional %383 %384 %385
// + OpBranchConditional %1066 %384 %385
//   %384 = OpLabel
//   %386 = OpLoad %uint %lane
//
//   %558 = OpLoad %uint %goal
//   %559 = OpULessThan %bool %557 %558
// + OpStore %1067 %559
// + OpStore %1051 %true
// + OpBranch %550
// + %550 = OpLabel
// + OpBranch %539
// + %539 = OpLabel
// + OpBranch %528
// + %528 = OpLabel
// + OpBranch %517
// + %517 = OpLabel
// + OpBranch %506
// + %506 = OpLabel
// + OpBranch %495
// + %495 = OpLabel
// + OpBranch %484
// + %484 = OpLabel
// + OpBranch %473
// + %473 = OpLabel
// + OpBranch %462
// + %462 = OpLabel
// + OpBranch %451
// + %451 = OpLabel
// + OpBranch %440
// + %440 = OpLabel
// + OpBranch %429
// + %429 = OpLabel
// + OpBranch %418
// + %418 = OpLabel
// + OpBranch %407
// + %407 = OpLabel
// + OpBranch %396
// + %396 = OpLabel
// + OpBranch %385
// + %385 = OpLabel
// + OpBranch %1049
// + %1049 = OpLabel
// + %1054 = OpLoad %bool %1051
// + OpSelectionMerge %1053 None
// + OpBranchConditional %1054 %1052 %1053
// + %1052 = OpLabel
// + %1068 = OpLoad %bool %1067
//   OpSelectionMerge %561 None
// - OpBranchConditional %559 %560 %561
// + OpBranchConditional %1068 %560 %561
//   %560 = OpLabel
//   %562 = OpLoad %uint %lane
//
//   %734 = OpLoad %uint %goal
//   %735 = OpULessThan %bool %733 %734
// + OpStore %1069 %735
// + OpStore %1055 %true
// + OpBranch %726
// + %726 = OpLabel
// + OpBranch %715
// + %715 = OpLabel
// + OpBranch %704
// + %704 = OpLabel
// + OpBranch %693
// + %693 = OpLabel
// + OpBranch %682
// + %682 = OpLabel
// + OpBranch %671
// + %671 = OpLabel
// + OpBranch %660
// + %660 = OpLabel
// + OpBranch %649
// + %649 = OpLabel
// + OpBranch %638
// + %638 = OpLabel
// + OpBranch %627
// + %627 = OpLabel
// + OpBranch %616
// + %616 = OpLabel
// + OpBranch %605
// + %605 = OpLabel
// + OpBranch %594
// + %594 = OpLabel
// + OpBranch %583
// + %583 = OpLabel
// + OpBranch %572
// + %572 = OpLabel
// + OpBranch %561
// + %561 = OpLabel
// + OpBranch %1053
// + %1053 = OpLabel
// + %1058 = OpLoad %bool %1055
// + OpSelectionMerge %1057 None
// + OpBranchConditional %1058 %1056 %1057
// + %1056 = OpLabel
// + %1070 = OpLoad %bool %1069
//   OpSelectionMerge %737 None
// - OpBranchConditional %735 %736 %737
// + OpBranchConditional %1070 %736 %737
//   %736 = OpLabel
//   %738 = OpLoad %uint %lane
//
//   %910 = OpLoad %uint %goal
//   %911 = OpULessThan %bool %909 %910
// + OpStore %1071 %911
// + OpStore %1059 %true
// + OpBranch %902
// + %902 = OpLabel
// + OpBranch %891
// + %891 = OpLabel
// + OpBranch %880
// + %880 = OpLabel
// + OpBranch %869
// + %869 = OpLabel
// + OpBranch %858
// + %858 = OpLabel
// + OpBranch %847
// + %847 = OpLabel
// + OpBranch %836
// + %836 = OpLabel
// + OpBranch %825
// + %825 = OpLabel
// + OpBranch %814
// + %814 = OpLabel
// + OpBranch %803
// + %803 = OpLabel
// + OpBranch %792
// + %792 = OpLabel
// + OpBranch %781
// + %781 = OpLabel
// + OpBranch %770
// + %770 = OpLabel
// + OpBranch %759
// + %759 = OpLabel
// + OpBranch %748
// + %748 = OpLabel
// + OpBranch %737
// + %737 = OpLabel
// + OpBranch %1057
// + %1057 = OpLabel
// + %1062 = OpLoad %bool %1059
// + OpSelectionMerge %1061 None
// + OpBranchConditional %1062 %1060 %1061
// + %1060 = OpLabel
// + %1072 = OpLoad %bool %1071
//   OpSelectionMerge %913 None
// - OpBranchConditional %911 %912 %913
// + OpBranchConditional %1072 %912 %913
//   %912 = OpLabel
//   %914 = OpLoad %uint %lane
//
//   OpBranch %913
//   %913 = OpLabel
// - OpBranch %902
// - %902 = OpLabel
// - OpBranch %891
// - %891 = OpLabel
// - OpBranch %880
// - %880 = OpLabel
// - OpBranch %869
// - %869 = OpLabel
// - OpBranch %858
// - %858 = OpLabel
// - OpBranch %847
// - %847 = OpLabel
// - OpBranch %836
// - %836 = OpLabel
// - OpBranch %825
// - %825 = OpLabel
// - OpBranch %814
// - %814 = OpLabel
// - OpBranch %803
// - %803 = OpLabel
// - OpBranch %792
// - %792 = OpLabel
// - OpBranch %781
// - %781 = OpLabel
// - OpBranch %770
// - %770 = OpLabel
// - OpBranch %759
// - %759 = OpLabel
// - OpBranch %748
// - %748 = OpLabel
// - OpBranch %737
// - %737 = OpLabel
// - OpBranch %726
// - %726 = OpLabel
// - OpBranch %715
// - %715 = OpLabel
// - OpBranch %704
// - %704 = OpLabel
// - OpBranch %693
// - %693 = OpLabel
// - OpBranch %682
// - %682 = OpLabel
// - OpBranch %671
// - %671 = OpLabel
// - OpBranch %660
// - %660 = OpLabel
// - OpBranch %649
// - %649 = OpLabel
// - OpBranch %638
// - %638 = OpLabel
// - OpBranch %627
// - %627 = OpLabel
// - OpBranch %616
// - %616 = OpLabel
// - OpBranch %605
// - %605 = OpLabel
// - OpBranch %594
// - %594 = OpLabel
// - OpBranch %583
// - %583 = OpLabel
// - OpBranch %572
// - %572 = OpLabel
// - OpBranch %561
// - %561 = OpLabel
// - OpBranch %550
// - %550 = OpLabel
// - OpBranch %539
// - %539 = OpLabel
// - OpBranch %528
// - %528 = OpLabel
// - OpBranch %517
// - %517 = OpLabel
// - OpBranch %506
// - %506 = OpLabel
// - OpBranch %495
// - %495 = OpLabel
// - OpBranch %484
// - %484 = OpLabel
// - OpBranch %473
// - %473 = OpLabel
// - OpBranch %462
// - %462 = OpLabel
// - OpBranch %451
// - %451 = OpLabel
// - OpBranch %440
// - %440 = OpLabel
// - OpBranch %429
// - %429 = OpLabel
// - OpBranch %418
// - %418 = OpLabel
// - OpBranch %407
// - %407 = OpLabel
// - OpBranch %396
// - %396 = OpLabel
// - OpBranch %385
// - %385 = OpLabel
// - OpBranch %374
// - %374 = OpLabel
// - OpBranch %363
// - %363 = OpLabel
// - OpBranch %352
// - %352 = OpLabel
// - OpBranch %341
// - %341 = OpLabel
// - OpBranch %330
// - %330 = OpLabel
// - OpBranch %319
// - %319 = OpLabel
// - OpBranch %308
// - %308 = OpLabel
// - OpBranch %297
// - %297 = OpLabel
// - OpBranch %286
// - %286 = OpLabel
// - OpBranch %275
// - %275 = OpLabel
// - OpBranch %264
// - %264 = OpLabel
// - OpBranch %253
// - %253 = OpLabel
// - OpBranch %242
// - %242 = OpLabel
// - OpBranch %231
// - %231 = OpLabel
// - OpBranch %220
// - %220 = OpLabel
// - OpBranch %209
// - %209 = OpLabel
// - OpBranch %198
// - %198 = OpLabel
// - OpBranch %187
// - %187 = OpLabel
// - OpBranch %176
// - %176 = OpLabel
// - OpBranch %165
// - %165 = OpLabel
// - OpBranch %154
// - %154 = OpLabel
// - OpBranch %143
// - %143 = OpLabel
// - OpBranch %132
// - %132 = OpLabel
// - OpBranch %121
// - %121 = OpLabel
// - OpBranch %110
// - %110 = OpLabel
// - OpBranch %99
// - %99 = OpLabel
// - OpBranch %88
// - %88 = OpLabel
// - OpBranch %77
// - %77 = OpLabel
// - OpBranch %66
// - %66 = OpLabel
// - OpBranch %55
// - %55 = OpLabel
// - OpBranch %44
// - %44 = OpLabel
// - OpBranch %32
// - %32 = OpLabel
// + OpBranch %1061
// + %1061 = OpLabel
//   OpReturn
//   OpFunctionEnd
