; CHECK-LABEL: @a_running_maximum_is_never_nan
; CHECK-NOT: fcmp uno
; CHECK: %next = select i1 %less, float %x, float %top
define float @a_running_maximum_is_never_nan(ptr %p, i1 %again) {
entry:
  br label %loop
loop:
  %top = phi float [ 0xFFF0000000000000, %entry ], [ %next, %loop ]
  %x = load volatile float, ptr %p
  %less = fcmp olt float %top, %x
  %nan = fcmp uno float %top, 0.0
  %either = or i1 %nan, %less
  %next = select i1 %either, float %x, float %top
  br i1 %again, label %loop, label %end
end:
  ret float %next
}

; CHECK-LABEL: @one_that_starts_from_data_keeps_its_test
; CHECK: [[MAX:%.*]] = select i1 %less, float %x, float %top
; CHECK: %next = select i1 %nan, float %x, float [[MAX]]
define float @one_that_starts_from_data_keeps_its_test(ptr %p, float %first, i1 %again) {
entry:
  br label %loop
loop:
  %top = phi float [ %first, %entry ], [ %next, %loop ]
  %x = load volatile float, ptr %p
  %less = fcmp olt float %top, %x
  %nan = fcmp uno float %top, 0.0
  %either = or i1 %less, %nan
  %next = select i1 %either, float %x, float %top
  br i1 %again, label %loop, label %end
end:
  ret float %next
}

; CHECK-LABEL: @an_unordered_choice_may_give_nan
; CHECK: select i1 %nan
define float @an_unordered_choice_may_give_nan(float %x, float %y) {
  %unordered = fcmp ult float 1.0, %x
  %top = select i1 %unordered, float %x, float 1.0
  %less = fcmp olt float %top, %y
  %nan = fcmp uno float %top, 0.0
  %either = or i1 %nan, %less
  %next = select i1 %either, float %y, float %top
  ret float %next
}
