declare i32 @weft.lane.i32() nounwind willreturn memory(none)

; CHECK-LABEL: @bounds_guard_refuses_the_tile
; CHECK: [[FAILS:%.*]] = call i1 @weft.any.i1(
; CHECK: br i1 [[FAILS]], label %[[TEST:.*]], label %body
; CHECK: ret i1 false
; CHECK: [[TEST]]:
; CHECK: [[PASSES:%.*]] = call i1 @weft.any.i1(
; CHECK: br i1 [[PASSES]], label %refuse, label %end
define i1 @bounds_guard_refuses_the_tile(ptr %out, i32 %size) {
entry:
  %lane = call i32 @weft.lane.i32()
  %inside = icmp slt i32 %lane, %size
  br i1 %inside, label %body, label %end
body:
  store i32 %lane, ptr %out
  br label %end
end:
  ret i1 true
}

; CHECK-LABEL: @guard_after_a_store_stays
; CHECK-NOT: ret i1 false
define i1 @guard_after_a_store_stays(ptr %out, i32 %size) {
entry:
  %lane = call i32 @weft.lane.i32()
  store i32 0, ptr %out
  %inside = icmp slt i32 %lane, %size
  br i1 %inside, label %body, label %end
body:
  store i32 %lane, ptr %out
  br label %end
end:
  ret i1 true
}
