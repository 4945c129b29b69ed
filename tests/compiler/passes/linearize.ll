declare i32 @weft.lane.i32()

; CHECK-LABEL: @uniform_branch_stays
; CHECK: br i1 %flag
; CHECK-NOT: weft.any
; CHECK: phi i32
define void @uniform_branch_stays(ptr %out, i1 %flag) {
entry:
  %lane = call i32 @weft.lane.i32()
  br i1 %flag, label %then, label %join
then:
  %loaded = load i32, ptr %out
  br label %join
join:
  %value = phi i32 [ %loaded, %then ], [ %lane, %entry ]
  store i32 %value, ptr %out
  ret void
}

; CHECK-LABEL: @divergent_store_is_masked_and_skipped_when_empty
; CHECK-DAG: [[ANY:%.*]] = call i1 @weft.any.i1(i1 %low)
; CHECK-DAG: br i1 [[ANY]], label %then
; CHECK-DAG: call void @weft.mask(i1 %low)
define void @divergent_store_is_masked_and_skipped_when_empty(ptr %out) {
entry:
  %lane = call i32 @weft.lane.i32()
  %low = icmp ult i32 %lane, 2
  br i1 %low, label %then, label %join
then:
  store i32 1, ptr %out
  br label %join
join:
  ret void
}

; CHECK-LABEL: @cheap_side_is_blended_without_a_test
; CHECK-NOT: weft.any
; CHECK: select i1 %low, i32 %triple, i32 7
; CHECK-NOT: weft.any
define void @cheap_side_is_blended_without_a_test(ptr %out) {
entry:
  %lane = call i32 @weft.lane.i32()
  %low = icmp ult i32 %lane, 2
  br i1 %low, label %then, label %join
then:
  %triple = mul i32 %lane, 3
  br label %join
join:
  %value = phi i32 [ %triple, %then ], [ 7, %entry ]
  store i32 %value, ptr %out
  ret void
}

; CHECK-LABEL: @divergent_loop_runs_while_any_lane_does
; CHECK: [[LIVE:%.*]] = select i1 {{%.*}}, i1 %more, i1 false
; CHECK: select i1 {{%.*}}, i32 %next, i32
; CHECK: call i1 @weft.any.i1(i1 [[LIVE]])
define void @divergent_loop_runs_while_any_lane_does(ptr %out) {
entry:
  %lane = call i32 @weft.lane.i32()
  br label %loop
loop:
  %count = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %count, 1
  %more = icmp ult i32 %next, %lane
  br i1 %more, label %loop, label %exit
exit:
  %last = phi i32 [ %next, %loop ]
  store i32 %last, ptr %out
  ret void
}
