; CHECK-LABEL: @arithmetic_is_split_and_accesses_stay_whole
; CHECK: load <2 x float>
; CHECK-COUNT-2: fmul float
; CHECK: store <2 x float>
define void @arithmetic_is_split_and_accesses_stay_whole(ptr %data) {
  %pair = load <2 x float>, ptr %data
  %squares = fmul <2 x float> %pair, %pair
  store <2 x float> %squares, ptr %data
  ret void
}

; CHECK-LABEL: @narrow_record_is_one_word
; CHECK: [[WORD:%.*]] = load i32
; CHECK: lshr i32 [[WORD]], 16
; CHECK-NOT: x i8>
define i8 @narrow_record_is_one_word(ptr %data) {
  %pixel = load <4 x i8>, ptr %data
  %blue = extractelement <4 x i8> %pixel, i32 2
  ret i8 %blue
}
