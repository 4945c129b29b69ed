; CHECK-LABEL: @a_counter_that_only_the_exit_needs
; CHECK: loop:
; CHECK-NOT: <4 x i32>
; CHECK: [[SUM:%.*]] = phi i32 [ 0, %entry ], [ [[NEXT:%.*]], %loop ]
; CHECK-NEXT: [[NEXT]] = add i32 [[SUM]], 64
; CHECK-NOT: <4 x i32>
; CHECK: end:
; CHECK: insertelement <4 x i32> poison, i32 [[NEXT]]
; CHECK: add <4 x i32> %start,
define <4 x i32> @a_counter_that_only_the_exit_needs(<4 x i32> %start, ptr %p) {
entry:
  br label %loop
loop:
  %i = phi <4 x i32> [ %start, %entry ], [ %next, %loop ]
  %next = add <4 x i32> %i, splat (i32 64)
  %again = load volatile i1, ptr %p
  br i1 %again, label %loop, label %end
end:
  ret <4 x i32> %next
}

; CHECK-LABEL: @one_that_the_loop_uses_stays
; CHECK: %i = phi <4 x i32>
; CHECK: ret <4 x i32> %next
define <4 x i32> @one_that_the_loop_uses_stays(<4 x i32> %start, ptr %p) {
entry:
  br label %loop
loop:
  %i = phi <4 x i32> [ %start, %entry ], [ %next, %loop ]
  store <4 x i32> %i, ptr %p
  %next = add <4 x i32> %i, splat (i32 64)
  %again = load volatile i1, ptr %p
  br i1 %again, label %loop, label %end
end:
  ret <4 x i32> %next
}
