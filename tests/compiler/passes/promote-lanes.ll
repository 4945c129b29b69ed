; CHECK-LABEL: @a_mask_crosses_blocks_as_words
; CHECK: phi <4 x i32>
; CHECK-NOT: and <4 x i1>
; CHECK: [[LIVE:%.*]] = and <4 x i32>
; CHECK: icmp slt <4 x i32> [[LIVE]], zeroinitializer
define i4 @a_mask_crosses_blocks_as_words(<4 x float> %x, i1 %more) {
entry:
  %small = fcmp olt <4 x float> %x, zeroinitializer
  br label %loop
loop:
  %mask = phi <4 x i1> [ splat (i1 true), %entry ], [ %live, %loop ]
  %live = and <4 x i1> %mask, %small
  br i1 %more, label %loop, label %done
done:
  %bits = bitcast <4 x i1> %live to i4
  ret i4 %bits
}

; CHECK-LABEL: @bytes_wrap_around_and_keep_their_sign
; CHECK-NOT: <4 x i8>
; CHECK: [[SUM:%.*]] = add <4 x i32> {{%.*}}, splat (i32 200)
; CHECK: and <4 x i32> [[SUM]], splat (i32 255)
; CHECK: ashr <4 x i32> {{%.*}}, splat (i32 24)
; CHECK-NEXT: ret
define <4 x i32> @bytes_wrap_around_and_keep_their_sign(<4 x i32> %words) {
  %bytes = trunc <4 x i32> %words to <4 x i8>
  %sum = add <4 x i8> %bytes, splat (i8 200)
  %result = sext <4 x i8> %sum to <4 x i32>
  ret <4 x i32> %result
}

; CHECK-LABEL: @bytes_that_never_were_words_stay
; CHECK-NEXT: add <4 x i8>
define <4 x i8> @bytes_that_never_were_words_stay(<4 x i8> %a, <4 x i8> %b) {
  %sum = add <4 x i8> %a, %b
  ret <4 x i8> %sum
}
