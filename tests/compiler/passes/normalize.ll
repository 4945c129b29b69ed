; CHECK-LABEL: @only_branches_and_returns_are_left
; CHECK-NOT: switch
; CHECK-NOT: unreachable
; CHECK: ret void
; CHECK-NOT: ret void
define void @only_branches_and_returns_are_left(i32 %choice, i1 %again, ptr %out) {
entry:
  switch i32 %choice, label %never [ i32 1, label %first
                                     i32 5, label %second ]
first:
  store i32 1, ptr %out
  br label %second
second:
  store i32 2, ptr %out
  br i1 %again, label %first, label %end
never:
  store volatile i32 3, ptr %out
  unreachable
end:
  ret void
}

; CHECK-LABEL: @two_entries_from_one_block
; CHECK: irr.guard:
define i32 @two_entries_from_one_block(i1 %c, i1 %d, i1 %e) {
entry:
  br i1 %c, label %a, label %b
a:
  %x = phi i32 [ 0, %entry ], [ %y, %b ], [ 4, %both ]
  br i1 %d, label %both, label %exit
b:
  %y = phi i32 [ 1, %entry ], [ %x, %both ]
  br label %a
both:
  br i1 %e, label %a, label %b
exit:
  ret i32 %x
}
