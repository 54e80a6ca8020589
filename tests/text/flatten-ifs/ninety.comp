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
// + %uint_0 = OpConstant %uint 0
//
//   %30 = OpULessThan %bool %27 %28
//   OpSelectionMerge %32 None
// + OpSwitch %uint_0 %1040
// + %1040 = OpLabel
// + OpSelectionMerge %31 None
//   OpBranchConditional %30 %31 %32
//   %31 = OpLabel
//
//   %41 = OpLoad %uint %goal
//   %42 = OpULessThan %bool %40 %41
// - OpSelectionMerge %44 None
// - OpBranchConditional %42 %43 %44
// + OpSelectionMerge %43 None
// + OpBranchConditional %42 %43 %32
//   %43 = OpLabel
//   %45 = OpLoad %uint %lane
//
//   %52 = OpLoad %uint %goal
//   %53 = OpULessThan %bool %51 %52
// - OpSelectionMerge %55 None
// - OpBranchConditional %53 %54 %55
// + OpSelectionMerge %54 None
// + OpBranchConditional %53 %54 %32
//   %54 = OpLabel
//   %56 = OpLoad %uint %lane
//
//   %63 = OpLoad %uint %goal
//   %64 = OpULessThan %bool %62 %63
// - OpSelectionMerge %66 None
// - OpBranchConditional %64 %65 %66
// + OpSelectionMerge %65 None
// + OpBranchConditional %64 %65 %32
//   %65 = OpLabel
//   %67 = OpLoad %uint %lane
//
//   %74 = OpLoad %uint %goal
//   %75 = OpULessThan %bool %73 %74
// - OpSelectionMerge %77 None
// - OpBranchConditional %75 %76 %77
// + OpSelectionMerge %76 None
// + OpBranchConditional %75 %76 %32
//   %76 = OpLabel
//   %78 = OpLoad %uint %lane
//
//   %85 = OpLoad %uint %goal
//   %86 = OpULessThan %bool %84 %85
// - OpSelectionMerge %88 None
// - OpBranchConditional %86 %87 %88
// + OpSelectionMerge %87 None
// + OpBranchConditional %86 %87 %32
//   %87 = OpLabel
//   %89 = OpLoad %uint %lane
//
//   %96 = OpLoad %uint %goal
//   %97 = OpULessThan %bool %95 %96
// - OpSelectionMerge %99 None
// - OpBranchConditional %97 %98 %99
// + OpSelectionMerge %98 None
// + OpBranchConditional %97 %98 %32
//   %98 = OpLabel
//   %100 = OpLoad %uint %lane
//
//   %107 = OpLoad %uint %goal
//   %108 = OpULessThan %bool %106 %107
// - OpSelectionMerge %110 None
// - OpBranchConditional %108 %109 %110
// + OpSelectionMerge %109 None
// + OpBranchConditional %108 %109 %32
//   %109 = OpLabel
//   %111 = OpLoad %uint %lane
//
//   %118 = OpLoad %uint %goal
//   %119 = OpULessThan %bool %117 %118
// - OpSelectionMerge %121 None
// - OpBranchConditional %119 %120 %121
// + OpSelectionMerge %120 None
// + OpBranchConditional %119 %120 %32
//   %120 = OpLabel
//   %122 = OpLoad %uint %lane
//
//   %129 = OpLoad %uint %goal
//   %130 = OpULessThan %bool %128 %129
// - OpSelectionMerge %132 None
// - OpBranchConditional %130 %131 %132
// + OpSelectionMerge %131 None
// + OpBranchConditional %130 %131 %32
//   %131 = OpLabel
//   %133 = OpLoad %uint %lane
//
//   %140 = OpLoad %uint %goal
//   %141 = OpULessThan %bool %139 %140
// - OpSelectionMerge %143 None
// - OpBranchConditional %141 %142 %143
// + OpSelectionMerge %142 None
// + OpBranchConditional %141 %142 %32
//   %142 = OpLabel
//   %144 = OpLoad %uint %lane
//
//   %151 = OpLoad %uint %goal
//   %152 = OpULessThan %bool %150 %151
// - OpSelectionMerge %154 None
// - OpBranchConditional %152 %153 %154
// + OpSelectionMerge %153 None
// + OpBranchConditional %152 %153 %32
//   %153 = OpLabel
//   %155 = OpLoad %uint %lane
//
//   %162 = OpLoad %uint %goal
//   %163 = OpULessThan %bool %161 %162
// - OpSelectionMerge %165 None
// - OpBranchConditional %163 %164 %165
// + OpSelectionMerge %164 None
// + OpBranchConditional %163 %164 %32
//   %164 = OpLabel
//   %166 = OpLoad %uint %lane
//
//   %173 = OpLoad %uint %goal
//   %174 = OpULessThan %bool %172 %173
// - OpSelectionMerge %176 None
// - OpBranchConditional %174 %175 %176
// + OpSelectionMerge %175 None
// + OpBranchConditional %174 %175 %32
//   %175 = OpLabel
//   %177 = OpLoad %uint %lane
//
//   %184 = OpLoad %uint %goal
//   %185 = OpULessThan %bool %183 %184
// - OpSelectionMerge %187 None
// - OpBranchConditional %185 %186 %187
// + OpSelectionMerge %186 None
// + OpBranchConditional %185 %186 %32
//   %186 = OpLabel
//   %188 = OpLoad %uint %lane
//
//   %195 = OpLoad %uint %goal
//   %196 = OpULessThan %bool %194 %195
// - OpSelectionMerge %198 None
// - OpBranchConditional %196 %197 %198
// + OpSelectionMerge %197 None
// + OpBranchConditional %196 %197 %32
//   %197 = OpLabel
//   %199 = OpLoad %uint %lane
//
//   %206 = OpLoad %uint %goal
//   %207 = OpULessThan %bool %205 %206
// - OpSelectionMerge %209 None
// - OpBranchConditional %207 %208 %209
// + OpSelectionMerge %208 None
// + OpBranchConditional %207 %208 %32
//   %208 = OpLabel
//   %210 = OpLoad %uint %lane
//
//   %217 = OpLoad %uint %goal
//   %218 = OpULessThan %bool %216 %217
// - OpSelectionMerge %220 None
// - OpBranchConditional %218 %219 %220
// + OpSelectionMerge %219 None
// + OpBranchConditional %218 %219 %32
//   %219 = OpLabel
//   %221 = OpLoad %uint %lane
//
//   %228 = OpLoad %uint %goal
//   %229 = OpULessThan %bool %227 %228
// - OpSelectionMerge %231 None
// - OpBranchConditional %229 %230 %231
// + OpSelectionMerge %230 None
// + OpBranchConditional %229 %230 %32
//   %230 = OpLabel
//   %232 = OpLoad %uint %lane
//
//   %239 = OpLoad %uint %goal
//   %240 = OpULessThan %bool %238 %239
// - OpSelectionMerge %242 None
// - OpBranchConditional %240 %241 %242
// + OpSelectionMerge %241 None
// + OpBranchConditional %240 %241 %32
//   %241 = OpLabel
//   %243 = OpLoad %uint %lane
//
//   %250 = OpLoad %uint %goal
//   %251 = OpULessThan %bool %249 %250
// - OpSelectionMerge %253 None
// - OpBranchConditional %251 %252 %253
// + OpSelectionMerge %252 None
// + OpBranchConditional %251 %252 %32
//   %252 = OpLabel
//   %254 = OpLoad %uint %lane
//
//   %261 = OpLoad %uint %goal
//   %262 = OpULessThan %bool %260 %261
// - OpSelectionMerge %264 None
// - OpBranchConditional %262 %263 %264
// + OpSelectionMerge %263 None
// + OpBranchConditional %262 %263 %32
//   %263 = OpLabel
//   %265 = OpLoad %uint %lane
//
//   %272 = OpLoad %uint %goal
//   %273 = OpULessThan %bool %271 %272
// - OpSelectionMerge %275 None
// - OpBranchConditional %273 %274 %275
// + OpSelectionMerge %274 None
// + OpBranchConditional %273 %274 %32
//   %274 = OpLabel
//   %276 = OpLoad %uint %lane
//
//   %283 = OpLoad %uint %goal
//   %284 = OpULessThan %bool %282 %283
// - OpSelectionMerge %286 None
// - OpBranchConditional %284 %285 %286
// + OpSelectionMerge %285 None
// + OpBranchConditional %284 %285 %32
//   %285 = OpLabel
//   %287 = OpLoad %uint %lane
//
//   %294 = OpLoad %uint %goal
//   %295 = OpULessThan %bool %293 %294
// - OpSelectionMerge %297 None
// - OpBranchConditional %295 %296 %297
// + OpSelectionMerge %296 None
// + OpBranchConditional %295 %296 %32
//   %296 = OpLabel
//   %298 = OpLoad %uint %lane
//
//   %305 = OpLoad %uint %goal
//   %306 = OpULessThan %bool %304 %305
// - OpSelectionMerge %308 None
// - OpBranchConditional %306 %307 %308
// + OpSelectionMerge %307 None
// + OpBranchConditional %306 %307 %32
//   %307 = OpLabel
//   %309 = OpLoad %uint %lane
//
//   %316 = OpLoad %uint %goal
//   %317 = OpULessThan %bool %315 %316
// - OpSelectionMerge %319 None
// - OpBranchConditional %317 %318 %319
// + OpSelectionMerge %318 None
// + OpBranchConditional %317 %318 %32
//   %318 = OpLabel
//   %320 = OpLoad %uint %lane
//
//   %327 = OpLoad %uint %goal
//   %328 = OpULessThan %bool %326 %327
// - OpSelectionMerge %330 None
// - OpBranchConditional %328 %329 %330
// + OpSelectionMerge %329 None
// + OpBranchConditional %328 %329 %32
//   %329 = OpLabel
//   %331 = OpLoad %uint %lane
//
//   %338 = OpLoad %uint %goal
//   %339 = OpULessThan %bool %337 %338
// - OpSelectionMerge %341 None
// - OpBranchConditional %339 %340 %341
// + OpSelectionMerge %340 None
// + OpBranchConditional %339 %340 %32
//   %340 = OpLabel
//   %342 = OpLoad %uint %lane
//
//   %349 = OpLoad %uint %goal
//   %350 = OpULessThan %bool %348 %349
// - OpSelectionMerge %352 None
// - OpBranchConditional %350 %351 %352
// + OpSelectionMerge %351 None
// + OpBranchConditional %350 %351 %32
//   %351 = OpLabel
//   %353 = OpLoad %uint %lane
//
//   %360 = OpLoad %uint %goal
//   %361 = OpULessThan %bool %359 %360
// - OpSelectionMerge %363 None
// - OpBranchConditional %361 %362 %363
// + OpSelectionMerge %362 None
// + OpBranchConditional %361 %362 %32
//   %362 = OpLabel
//   %364 = OpLoad %uint %lane
//
//   %371 = OpLoad %uint %goal
//   %372 = OpULessThan %bool %370 %371
// - OpSelectionMerge %374 None
// - OpBranchConditional %372 %373 %374
// + OpSelectionMerge %373 None
// + OpBranchConditional %372 %373 %32
//   %373 = OpLabel
//   %375 = OpLoad %uint %lane
//
//   %382 = OpLoad %uint %goal
//   %383 = OpULessThan %bool %381 %382
// - OpSelectionMerge %385 None
// - OpBranchConditional %383 %384 %385
// + OpSelectionMerge %384 None
// + OpBranchConditional %383 %384 %32
//   %384 = OpLabel
//   %386 = OpLoad %uint %lane
//
//   %393 = OpLoad %uint %goal
//   %394 = OpULessThan %bool %392 %393
// - OpSelectionMerge %396 None
// - OpBranchConditional %394 %395 %396
// + OpSelectionMerge %395 None
// + OpBranchConditional %394 %395 %32
//   %395 = OpLabel
//   %397 = OpLoad %uint %lane
//
//   %404 = OpLoad %uint %goal
//   %405 = OpULessThan %bool %403 %404
// - OpSelectionMerge %407 None
// - OpBranchConditional %405 %406 %407
// + OpSelectionMerge %406 None
// + OpBranchConditional %405 %406 %32
//   %406 = OpLabel
//   %408 = OpLoad %uint %lane
//
//   %415 = OpLoad %uint %goal
//   %416 = OpULessThan %bool %414 %415
// - OpSelectionMerge %418 None
// - OpBranchConditional %416 %417 %418
// + OpSelectionMerge %417 None
// + OpBranchConditional %416 %417 %32
//   %417 = OpLabel
//   %419 = OpLoad %uint %lane
//
//   %426 = OpLoad %uint %goal
//   %427 = OpULessThan %bool %425 %426
// - OpSelectionMerge %429 None
// - OpBranchConditional %427 %428 %429
// + OpSelectionMerge %428 None
// + OpBranchConditional %427 %428 %32
//   %428 = OpLabel
//   %430 = OpLoad %uint %lane
//
//   %437 = OpLoad %uint %goal
//   %438 = OpULessThan %bool %436 %437
// - OpSelectionMerge %440 None
// - OpBranchConditional %438 %439 %440
// + OpSelectionMerge %439 None
// + OpBranchConditional %438 %439 %32
//   %439 = OpLabel
//   %441 = OpLoad %uint %lane
//
//   %448 = OpLoad %uint %goal
//   %449 = OpULessThan %bool %447 %448
// - OpSelectionMerge %451 None
// - OpBranchConditional %449 %450 %451
// + OpSelectionMerge %450 None
// + OpBranchConditional %449 %450 %32
//   %450 = OpLabel
//   %452 = OpLoad %uint %lane
//
//   %459 = OpLoad %uint %goal
//   %460 = OpULessThan %bool %458 %459
// - OpSelectionMerge %462 None
// - OpBranchConditional %460 %461 %462
// + OpSelectionMerge %461 None
// + OpBranchConditional %460 %461 %32
//   %461 = OpLabel
//   %463 = OpLoad %uint %lane
//
//   %470 = OpLoad %uint %goal
//   %471 = OpULessThan %bool %469 %470
// - OpSelectionMerge %473 None
// - OpBranchConditional %471 %472 %473
// + OpSelectionMerge %472 None
// + OpBranchConditional %471 %472 %32
//   %472 = OpLabel
//   %474 = OpLoad %uint %lane
//
//   %481 = OpLoad %uint %goal
//   %482 = OpULessThan %bool %480 %481
// - OpSelectionMerge %484 None
// - OpBranchConditional %482 %483 %484
// + OpSelectionMerge %483 None
// + OpBranchConditional %482 %483 %32
//   %483 = OpLabel
//   %485 = OpLoad %uint %lane
//
//   %492 = OpLoad %uint %goal
//   %493 = OpULessThan %bool %491 %492
// - OpSelectionMerge %495 None
// - OpBranchConditional %493 %494 %495
// + OpSelectionMerge %494 None
// + OpBranchConditional %493 %494 %32
//   %494 = OpLabel
//   %496 = OpLoad %uint %lane
//
//   %503 = OpLoad %uint %goal
//   %504 = OpULessThan %bool %502 %503
// - OpSelectionMerge %506 None
// - OpBranchConditional %504 %505 %506
// + OpSelectionMerge %505 None
// + OpBranchConditional %504 %505 %32
//   %505 = OpLabel
//   %507 = OpLoad %uint %lane
//
//   %514 = OpLoad %uint %goal
//   %515 = OpULessThan %bool %513 %514
// - OpSelectionMerge %517 None
// - OpBranchConditional %515 %516 %517
// + OpSelectionMerge %516 None
// + OpBranchConditional %515 %516 %32
//   %516 = OpLabel
//   %518 = OpLoad %uint %lane
//
//   %525 = OpLoad %uint %goal
//   %526 = OpULessThan %bool %524 %525
// - OpSelectionMerge %528 None
// - OpBranchConditional %526 %527 %528
// + OpSelectionMerge %527 None
// + OpBranchConditional %526 %527 %32
//   %527 = OpLabel
//   %529 = OpLoad %uint %lane
//
//   %536 = OpLoad %uint %goal
//   %537 = OpULessThan %bool %535 %536
// - OpSelectionMerge %539 None
// - OpBranchConditional %537 %538 %539
// + OpSelectionMerge %538 None
// + OpBranchConditional %537 %538 %32
//   %538 = OpLabel
//   %540 = OpLoad %uint %lane
//
//   %547 = OpLoad %uint %goal
//   %548 = OpULessThan %bool %546 %547
// - OpSelectionMerge %550 None
// - OpBranchConditional %548 %549 %550
// + OpSelectionMerge %549 None
// + OpBranchConditional %548 %549 %32
//   %549 = OpLabel
//   %551 = OpLoad %uint %lane
//
//   %558 = OpLoad %uint %goal
//   %559 = OpULessThan %bool %557 %558
// - OpSelectionMerge %561 None
// - OpBranchConditional %559 %560 %561
// + OpSelectionMerge %560 None
// + OpBranchConditional %559 %560 %32
//   %560 = OpLabel
//   %562 = OpLoad %uint %lane
//
//   %569 = OpLoad %uint %goal
//   %570 = OpULessThan %bool %568 %569
// - OpSelectionMerge %572 None
// - OpBranchConditional %570 %571 %572
// + OpSelectionMerge %571 None
// + OpBranchConditional %570 %571 %32
//   %571 = OpLabel
//   %573 = OpLoad %uint %lane
//
//   %580 = OpLoad %uint %goal
//   %581 = OpULessThan %bool %579 %580
// - OpSelectionMerge %583 None
// - OpBranchConditional %581 %582 %583
// + OpSelectionMerge %582 None
// + OpBranchConditional %581 %582 %32
//   %582 = OpLabel
//   %584 = OpLoad %uint %lane
//
//   %591 = OpLoad %uint %goal
//   %592 = OpULessThan %bool %590 %591
// - OpSelectionMerge %594 None
// - OpBranchConditional %592 %593 %594
// + OpSelectionMerge %593 None
// + OpBranchConditional %592 %593 %32
//   %593 = OpLabel
//   %595 = OpLoad %uint %lane
//
//   %602 = OpLoad %uint %goal
//   %603 = OpULessThan %bool %601 %602
// - OpSelectionMerge %605 None
// - OpBranchConditional %603 %604 %605
// + OpSelectionMerge %604 None
// + OpBranchConditional %603 %604 %32
//   %604 = OpLabel
//   %606 = OpLoad %uint %lane
//
//   %613 = OpLoad %uint %goal
//   %614 = OpULessThan %bool %612 %613
// - OpSelectionMerge %616 None
// - OpBranchConditional %614 %615 %616
// + OpSelectionMerge %615 None
// + OpBranchConditional %614 %615 %32
//   %615 = OpLabel
//   %617 = OpLoad %uint %lane
//
//   %624 = OpLoad %uint %goal
//   %625 = OpULessThan %bool %623 %624
// - OpSelectionMerge %627 None
// - OpBranchConditional %625 %626 %627
// + OpSelectionMerge %626 None
// + OpBranchConditional %625 %626 %32
//   %626 = OpLabel
//   %628 = OpLoad %uint %lane
//
//   %635 = OpLoad %uint %goal
//   %636 = OpULessThan %bool %634 %635
// - OpSelectionMerge %638 None
// - OpBranchConditional %636 %637 %638
// + OpSelectionMerge %637 None
// + OpBranchConditional %636 %637 %32
//   %637 = OpLabel
//   %639 = OpLoad %uint %lane
//
//   %646 = OpLoad %uint %goal
//   %647 = OpULessThan %bool %645 %646
// - OpSelectionMerge %649 None
// - OpBranchConditional %647 %648 %649
// + OpSelectionMerge %648 None
// + OpBranchConditional %647 %648 %32
//   %648 = OpLabel
//   %650 = OpLoad %uint %lane
//
//   %657 = OpLoad %uint %goal
//   %658 = OpULessThan %bool %656 %657
// - OpSelectionMerge %660 None
// - OpBranchConditional %658 %659 %660
// + OpSelectionMerge %659 None
// + OpBranchConditional %658 %659 %32
//   %659 = OpLabel
//   %661 = OpLoad %uint %lane
//
//   %668 = OpLoad %uint %goal
//   %669 = OpULessThan %bool %667 %668
// - OpSelectionMerge %671 None
// - OpBranchConditional %669 %670 %671
// + OpSelectionMerge %670 None
// + OpBranchConditional %669 %670 %32
//   %670 = OpLabel
//   %672 = OpLoad %uint %lane
//
//   %679 = OpLoad %uint %goal
//   %680 = OpULessThan %bool %678 %679
// - OpSelectionMerge %682 None
// - OpBranchConditional %680 %681 %682
// + OpSelectionMerge %681 None
// + OpBranchConditional %680 %681 %32
//   %681 = OpLabel
//   %683 = OpLoad %uint %lane
//
//   %690 = OpLoad %uint %goal
//   %691 = OpULessThan %bool %689 %690
// - OpSelectionMerge %693 None
// - OpBranchConditional %691 %692 %693
// + OpSelectionMerge %692 None
// + OpBranchConditional %691 %692 %32
//   %692 = OpLabel
//   %694 = OpLoad %uint %lane
//
//   %701 = OpLoad %uint %goal
//   %702 = OpULessThan %bool %700 %701
// - OpSelectionMerge %704 None
// - OpBranchConditional %702 %703 %704
// + OpSelectionMerge %703 None
// + OpBranchConditional %702 %703 %32
//   %703 = OpLabel
//   %705 = OpLoad %uint %lane
//
//   %712 = OpLoad %uint %goal
//   %713 = OpULessThan %bool %711 %712
// - OpSelectionMerge %715 None
// - OpBranchConditional %713 %714 %715
// + OpSelectionMerge %714 None
// + OpBranchConditional %713 %714 %32
//   %714 = OpLabel
//   %716 = OpLoad %uint %lane
//
//   %723 = OpLoad %uint %goal
//   %724 = OpULessThan %bool %722 %723
// - OpSelectionMerge %726 None
// - OpBranchConditional %724 %725 %726
// + OpSelectionMerge %725 None
// + OpBranchConditional %724 %725 %32
//   %725 = OpLabel
//   %727 = OpLoad %uint %lane
//
//   %734 = OpLoad %uint %goal
//   %735 = OpULessThan %bool %733 %734
// - OpSelectionMerge %737 None
// - OpBranchConditional %735 %736 %737
// + OpSelectionMerge %736 None
// + OpBranchConditional %735 %736 %32
//   %736 = OpLabel
//   %738 = OpLoad %uint %lane
//
//   %745 = OpLoad %uint %goal
//   %746 = OpULessThan %bool %744 %745
// - OpSelectionMerge %748 None
// - OpBranchConditional %746 %747 %748
// + OpSelectionMerge %747 None
// + OpBranchConditional %746 %747 %32
//   %747 = OpLabel
//   %749 = OpLoad %uint %lane
//
//   %756 = OpLoad %uint %goal
//   %757 = OpULessThan %bool %755 %756
// - OpSelectionMerge %759 None
// - OpBranchConditional %757 %758 %759
// + OpSelectionMerge %758 None
// + OpBranchConditional %757 %758 %32
//   %758 = OpLabel
//   %760 = OpLoad %uint %lane
//
//   %767 = OpLoad %uint %goal
//   %768 = OpULessThan %bool %766 %767
// - OpSelectionMerge %770 None
// - OpBranchConditional %768 %769 %770
// + OpSelectionMerge %769 None
// + OpBranchConditional %768 %769 %32
//   %769 = OpLabel
//   %771 = OpLoad %uint %lane
//
//   %778 = OpLoad %uint %goal
//   %779 = OpULessThan %bool %777 %778
// - OpSelectionMerge %781 None
// - OpBranchConditional %779 %780 %781
// + OpSelectionMerge %780 None
// + OpBranchConditional %779 %780 %32
//   %780 = OpLabel
//   %782 = OpLoad %uint %lane
//
//   %789 = OpLoad %uint %goal
//   %790 = OpULessThan %bool %788 %789
// - OpSelectionMerge %792 None
// - OpBranchConditional %790 %791 %792
// + OpSelectionMerge %791 None
// + OpBranchConditional %790 %791 %32
//   %791 = OpLabel
//   %793 = OpLoad %uint %lane
//
//   %800 = OpLoad %uint %goal
//   %801 = OpULessThan %bool %799 %800
// - OpSelectionMerge %803 None
// - OpBranchConditional %801 %802 %803
// + OpSelectionMerge %802 None
// + OpBranchConditional %801 %802 %32
//   %802 = OpLabel
//   %804 = OpLoad %uint %lane
//
//   %811 = OpLoad %uint %goal
//   %812 = OpULessThan %bool %810 %811
// - OpSelectionMerge %814 None
// - OpBranchConditional %812 %813 %814
// + OpSelectionMerge %813 None
// + OpBranchConditional %812 %813 %32
//   %813 = OpLabel
//   %815 = OpLoad %uint %lane
//
//   %822 = OpLoad %uint %goal
//   %823 = OpULessThan %bool %821 %822
// - OpSelectionMerge %825 None
// - OpBranchConditional %823 %824 %825
// + OpSelectionMerge %824 None
// + OpBranchConditional %823 %824 %32
//   %824 = OpLabel
//   %826 = OpLoad %uint %lane
//
//   %833 = OpLoad %uint %goal
//   %834 = OpULessThan %bool %832 %833
// - OpSelectionMerge %836 None
// - OpBranchConditional %834 %835 %836
// + OpSelectionMerge %835 None
// + OpBranchConditional %834 %835 %32
//   %835 = OpLabel
//   %837 = OpLoad %uint %lane
//
//   %844 = OpLoad %uint %goal
//   %845 = OpULessThan %bool %843 %844
// - OpSelectionMerge %847 None
// - OpBranchConditional %845 %846 %847
// + OpSelectionMerge %846 None
// + OpBranchConditional %845 %846 %32
//   %846 = OpLabel
//   %848 = OpLoad %uint %lane
//
//   %855 = OpLoad %uint %goal
//   %856 = OpULessThan %bool %854 %855
// - OpSelectionMerge %858 None
// - OpBranchConditional %856 %857 %858
// + OpSelectionMerge %857 None
// + OpBranchConditional %856 %857 %32
//   %857 = OpLabel
//   %859 = OpLoad %uint %lane
//
//   %866 = OpLoad %uint %goal
//   %867 = OpULessThan %bool %865 %866
// - OpSelectionMerge %869 None
// - OpBranchConditional %867 %868 %869
// + OpSelectionMerge %868 None
// + OpBranchConditional %867 %868 %32
//   %868 = OpLabel
//   %870 = OpLoad %uint %lane
//
//   %877 = OpLoad %uint %goal
//   %878 = OpULessThan %bool %876 %877
// - OpSelectionMerge %880 None
// - OpBranchConditional %878 %879 %880
// + OpSelectionMerge %879 None
// + OpBranchConditional %878 %879 %32
//   %879 = OpLabel
//   %881 = OpLoad %uint %lane
//
//   %888 = OpLoad %uint %goal
//   %889 = OpULessThan %bool %887 %888
// - OpSelectionMerge %891 None
// - OpBranchConditional %889 %890 %891
// + OpSelectionMerge %890 None
// + OpBranchConditional %889 %890 %32
//   %890 = OpLabel
//   %892 = OpLoad %uint %lane
//
//   %899 = OpLoad %uint %goal
//   %900 = OpULessThan %bool %898 %899
// - OpSelectionMerge %902 None
// - OpBranchConditional %900 %901 %902
// + OpSelectionMerge %901 None
// + OpBranchConditional %900 %901 %32
//   %901 = OpLabel
//   %903 = OpLoad %uint %lane
//
//   %910 = OpLoad %uint %goal
//   %911 = OpULessThan %bool %909 %910
// - OpSelectionMerge %913 None
// - OpBranchConditional %911 %912 %913
// + OpSelectionMerge %912 None
// + OpBranchConditional %911 %912 %32
//   %912 = OpLabel
//   %914 = OpLoad %uint %lane
//
//   %921 = OpLoad %uint %goal
//   %922 = OpULessThan %bool %920 %921
// - OpSelectionMerge %924 None
// - OpBranchConditional %922 %923 %924
// + OpSelectionMerge %923 None
// + OpBranchConditional %922 %923 %32
//   %923 = OpLabel
//   %925 = OpLoad %uint %lane
//
//   %932 = OpLoad %uint %goal
//   %933 = OpULessThan %bool %931 %932
// - OpSelectionMerge %935 None
// - OpBranchConditional %933 %934 %935
// + OpSelectionMerge %934 None
// + OpBranchConditional %933 %934 %32
//   %934 = OpLabel
//   %936 = OpLoad %uint %lane
//
//   %943 = OpLoad %uint %goal
//   %944 = OpULessThan %bool %942 %943
// - OpSelectionMerge %946 None
// - OpBranchConditional %944 %945 %946
// + OpSelectionMerge %945 None
// + OpBranchConditional %944 %945 %32
//   %945 = OpLabel
//   %947 = OpLoad %uint %lane
//
//   %954 = OpLoad %uint %goal
//   %955 = OpULessThan %bool %953 %954
// - OpSelectionMerge %957 None
// - OpBranchConditional %955 %956 %957
// + OpSelectionMerge %956 None
// + OpBranchConditional %955 %956 %32
//   %956 = OpLabel
//   %958 = OpLoad %uint %lane
//
//   %965 = OpLoad %uint %goal
//   %966 = OpULessThan %bool %964 %965
// - OpSelectionMerge %968 None
// - OpBranchConditional %966 %967 %968
// + OpSelectionMerge %967 None
// + OpBranchConditional %966 %967 %32
//   %967 = OpLabel
//   %969 = OpLoad %uint %lane
//
//   %976 = OpLoad %uint %goal
//   %977 = OpULessThan %bool %975 %976
// - OpSelectionMerge %979 None
// - OpBranchConditional %977 %978 %979
// + OpSelectionMerge %978 None
// + OpBranchConditional %977 %978 %32
//   %978 = OpLabel
//   %980 = OpLoad %uint %lane
//
//   %987 = OpLoad %uint %goal
//   %988 = OpULessThan %bool %986 %987
// - OpSelectionMerge %990 None
// - OpBranchConditional %988 %989 %990
// + OpSelectionMerge %989 None
// + OpBranchConditional %988 %989 %32
//   %989 = OpLabel
//   %991 = OpLoad %uint %lane
//
//   %998 = OpLoad %uint %goal
//   %999 = OpULessThan %bool %997 %998
// - OpSelectionMerge %1001 None
// - OpBranchConditional %999 %1000 %1001
// + OpSelectionMerge %1000 None
// + OpBranchConditional %999 %1000 %32
//   %1000 = OpLabel
//   %1002 = OpLoad %uint %lane
//
//   %1009 = OpLoad %uint %goal
//   %1010 = OpIEqual %bool %1008 %1009
// - OpSelectionMerge %1012 None
// + OpSelectionMerge %1019 None
//   OpBranchConditional %1010 %1011 %1019
//   %1011 = OpLabel
//
//   %1018 = OpAccessChain %_ptr_StorageBuffer_uint %_ %int_0 %1013
//   OpStore %1018 %1017
// - OpBranch %1012
// + OpBranch %32
//   %1019 = OpLabel
//   %1020 = OpLoad %uint %lane
//
//   OpBranch %1030
//   %1030 = OpLabel
// - OpBranch %1012
// - %1012 = OpLabel
// - OpBranch %1001
// - %1001 = OpLabel
// - OpBranch %990
// - %990 = OpLabel
// - OpBranch %979
// - %979 = OpLabel
// - OpBranch %968
// - %968 = OpLabel
// - OpBranch %957
// - %957 = OpLabel
// - OpBranch %946
// - %946 = OpLabel
// - OpBranch %935
// - %935 = OpLabel
// - OpBranch %924
// - %924 = OpLabel
// - OpBranch %913
// - %913 = OpLabel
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
//   OpBranch %32
//   %32 = OpLabel
