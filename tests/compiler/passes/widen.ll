; The tile is 2 rows of 4 lanes.
declare i32 @weft.lane.i32()
declare i32 @weft.row.i32()
declare void @weft.mask(i1)
declare ptr @weft.strided.p0(ptr, ptr, i64, i1)

; CHECK-LABEL: @rows_share_what_does_not_depend_on_y
; CHECK: load <4 x float>, ptr %in
; CHECK-NOT: load <4 x float>
; CHECK-COUNT-2: store <4 x float>
define void @rows_share_what_does_not_depend_on_y(ptr %in, ptr %out) {
  %source = call ptr @weft.strided.p0(ptr poison, ptr %in, i64 4, i1 true)
  %value = load float, ptr %source
  %row = call i32 @weft.row.i32()
  %base = getelementptr [64 x float], ptr %out, i32 %row
  %target = call ptr @weft.strided.p0(ptr poison, ptr %base, i64 4, i1 true)
  store float %value, ptr %target
  ret void
}

; CHECK-LABEL: @mask_reaches_gathers_and_stores
; CHECK: @llvm.masked.gather{{.*}}<i1 true, i1 true, i1 true, i1 false>
; CHECK: @llvm.masked.store{{.*}}<i1 true, i1 true, i1 true, i1 false>
define void @mask_reaches_gathers_and_stores(ptr %in, ptr %out) {
  %lane = call i32 @weft.lane.i32()
  %active = icmp ult i32 %lane, 3
  call void @weft.mask(i1 %active)
  %square = mul i32 %lane, %lane
  %source = getelementptr float, ptr %in, i32 %square
  %value = load float, ptr %source
  %target = call ptr @weft.strided.p0(ptr poison, ptr %out, i64 4, i1 true)
  store float %value, ptr %target
  ret void
}

; The eighth element lies after the last record, and must not be read.
; CHECK-LABEL: @strided_load_stays_within_its_records
; CHECK: load <4 x float>, ptr %in
; CHECK: [[LAST:%.*]] = getelementptr float, ptr %in, i64 3
; CHECK: load <4 x float>, ptr [[LAST]]
; CHECK: <i32 0, i32 2, i32 5, i32 7>
define void @strided_load_stays_within_its_records(ptr %in, ptr %out) {
  %source = call ptr @weft.strided.p0(ptr poison, ptr %in, i64 8, i1 true)
  %value = load float, ptr %source
  %target = call ptr @weft.strided.p0(ptr poison, ptr %out, i64 4, i1 true)
  store float %value, ptr %target
  ret void
}

; CHECK-LABEL: @updates_of_one_address_are_combined
; CHECK-NOT: br
; CHECK: atomicrmw add ptr %counter, i32 8
; CHECK-NEXT: ret void
define void @updates_of_one_address_are_combined(ptr %counter) {
  %old = atomicrmw add ptr %counter, i32 1 monotonic
  ret void
}

; CHECK-LABEL: @nested_aggregates_are_their_scalars
; CHECK-NOT: br
; CHECK: store <4 x i32> <i32 0, i32 1, i32 2, i32 3>, ptr %out
define void @nested_aggregates_are_their_scalars(ptr %out, {i8, [2 x i32]} %given) {
  %lane = call i32 @weft.lane.i32()
  %whole = insertvalue {i8, [2 x i32]} %given, i32 %lane, 1, 1
  %array = extractvalue {i8, [2 x i32]} %whole, 1
  %value = extractvalue [2 x i32] %array, 1
  %target = call ptr @weft.strided.p0(ptr poison, ptr %out, i64 4, i1 true)
  store i32 %value, ptr %target
  ret void
}

; CHECK-LABEL: @what_has_no_vector_form_runs_lane_by_lane
; CHECK: @llvm.cttz
; CHECK: call <2 x i24> @opaque(<2 x i32>
; CHECK: @llvm.cttz
; CHECK: extractelement <2 x i24> %{{.*}}, i32 %
; CHECK: @llvm.cttz
; CHECK: store i1
declare <2 x i24> @opaque(<2 x i32>) memory(none)
define void @what_has_no_vector_form_runs_lane_by_lane(ptr %out) {
  %lane = call i32 @weft.lane.i32()
  %argument = insertelement <2 x i32> zeroinitializer, i32 %lane, i32 1
  %pair = call <2 x i24> @opaque(<2 x i32> %argument)
  %element = extractelement <2 x i24> %pair, i32 %lane
  %bit = trunc i24 %element to i1
  %target = getelementptr i8, ptr %out, i32 %lane
  store i1 %bit, ptr %target
  ret void
}
