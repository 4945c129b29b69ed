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
