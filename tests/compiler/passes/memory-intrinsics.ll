; CHECK-LABEL: @short_fill_is_unrolled_in_words
; CHECK-COUNT-3: store i32 16843009
; CHECK-NEXT: ret void
define void @short_fill_is_unrolled_in_words(ptr %out) {
  call void @llvm.memset.p0.i64(ptr %out, i8 1, i64 12, i1 false)
  ret void
}

; CHECK-LABEL: @long_copy_is_a_loop
; CHECK-NOT: memcpy
; CHECK: phi i64
; CHECK: load i8
; CHECK: store i8
define void @long_copy_is_a_loop(ptr %out, ptr %in, i64 %bytes) {
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %in, i64 %bytes, i1 false)
  ret void
}
