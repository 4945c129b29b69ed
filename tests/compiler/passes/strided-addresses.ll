; A row has 4 lanes.
declare i32 @weft.lane.i32()

; CHECK-LABEL: @signed_index_is_certain
; CHECK: @weft.strided.p0(ptr poison, ptr {{%.*}}, i64 8, i1 true)
define float @signed_index_is_certain(ptr %in, i32 %start) {
  %lane = call i32 @weft.lane.i32()
  %twice = shl nsw i32 %lane, 1
  %index = add nsw i32 %twice, %start
  %wide = sext i32 %index to i64
  %address = getelementptr float, ptr %in, i64 %wide
  %value = load float, ptr %address
  ret float %value
}

; CHECK-LABEL: @unsigned_index_is_tested_for_wrapping
; CHECK: [[FITS:%.*]] = icmp ule i32 %start, -4
; CHECK: @weft.strided.p0(ptr %address, ptr {{%.*}}, i64 4, i1 [[FITS]])
define float @unsigned_index_is_tested_for_wrapping(ptr %in, i32 %start) {
  %lane = call i32 @weft.lane.i32()
  %index = add i32 %lane, %start
  %wide = zext i32 %index to i64
  %address = getelementptr float, ptr %in, i64 %wide
  %value = load float, ptr %address
  ret float %value
}

; CHECK-LABEL: @wrapped_index_is_compared_with_its_guess
; CHECK: @weft.first.i32(i32 %wrapped)
; CHECK: @weft.any_in_row
; CHECK: @weft.strided.p0(ptr %address, ptr {{%.*}}, i64 4, i1 %
define float @wrapped_index_is_compared_with_its_guess(ptr %in, i32 %length) {
  %lane = call i32 @weft.lane.i32()
  %wrapped = urem i32 %lane, %length
  %wide = sext i32 %wrapped to i64
  %address = getelementptr float, ptr %in, i64 %wide
  %value = load float, ptr %address
  ret float %value
}

; CHECK-LABEL: @clamp_is_tested_at_the_last_lane
; CHECK: [[HOLDS:%.*]] = icmp sle i32 3, %last
; CHECK: @weft.strided.p0(ptr %address, ptr %in, i64 4, i1 [[HOLDS]])
define float @clamp_is_tested_at_the_last_lane(ptr %in, i32 %last) {
  %lane = call i32 @weft.lane.i32()
  %clamped = call i32 @llvm.smin.i32(i32 %lane, i32 %last)
  %wide = sext i32 %clamped to i64
  %address = getelementptr float, ptr %in, i64 %wide
  %value = load float, ptr %address
  ret float %value
}

; CHECK-LABEL: @stride_survives_a_uniform_loop
; CHECK: @weft.strided.p0(ptr poison, ptr {{%.*}}, i64 4, i1 true)
define void @stride_survives_a_uniform_loop(ptr %out, i1 %more) {
entry:
  %lane = call i32 @weft.lane.i32()
  br label %loop
loop:
  %pointer = phi i64 [ 0, %entry ], [ %next, %loop ]
  %wide = zext i32 %lane to i64
  %index = add i64 %pointer, %wide
  %address = getelementptr float, ptr %out, i64 %index
  store float 0.0, ptr %address
  %next = add i64 %pointer, 256
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @square_has_no_stride
; CHECK-NOT: weft.strided
define float @square_has_no_stride(ptr %in) {
  %lane = call i32 @weft.lane.i32()
  %index = mul nsw i32 %lane, %lane
  %wide = sext i32 %index to i64
  %address = getelementptr float, ptr %in, i64 %wide
  %value = load float, ptr %address
  ret float %value
}

; CHECK-LABEL: @masked_bits_give_fixed_offsets
; CHECK: @weft.strided.p3.4(ptr addrspace(3) poison, {{.*}} <i64 0, i64 4, i64 16, i64 20>, i1 true)
define float @masked_bits_give_fixed_offsets(ptr addrspace(3) %in, i32 %tile) {
  %lane = call i32 @weft.lane.i32()
  %start = shl i32 %tile, 2
  %id = add i32 %start, %lane
  %twice = shl i32 %id, 1
  %low = and i32 %id, 1
  %index = sub i32 %twice, %low
  %wide = zext i32 %index to i64
  %address = getelementptr float, ptr addrspace(3) %in, i64 %wide
  %value = load float, ptr addrspace(3) %address
  ret float %value
}

; The zero bits of the tile's position are still known after many steps.
; CHECK-LABEL: @a_long_chain_gives_fixed_offsets
; CHECK: @weft.strided.p3.4(ptr addrspace(3) poison, {{.*}} <i64 0, i64 0, i64 4, i64 4>, i1 true)
define float @a_long_chain_gives_fixed_offsets(ptr addrspace(3) %in, i32 %tile) {
  %lane = call i32 @weft.lane.i32()
  %start = shl i32 %tile, 4
  %id = add i32 %start, %lane
  %a = add i32 %id, %start
  %b = xor i32 %a, 64
  %c = add i32 %b, %start
  %d = xor i32 %c, 128
  %e = add i32 %d, %start
  %f = xor i32 %e, 256
  %g = add i32 %f, %start
  %index = lshr i32 %g, 1
  %wide = zext i32 %index to i64
  %address = getelementptr float, ptr addrspace(3) %in, i64 %wide
  %value = load float, ptr addrspace(3) %address
  ret float %value
}
