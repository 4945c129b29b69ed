declare void @escape(ptr)

; CHECK-LABEL: @elements_are_interleaved
; CHECK-NOT: alloca
; CHECK: [[ROW:%.*]] = mul nsw i32 12, %count
; CHECK: [[OWN:%.*]] = mul nsw i32 %index, 4
; CHECK: add nsw i32 [[ROW]], [[OWN]]
define i32 @elements_are_interleaved(ptr %scratch, i32 %count, i32 %index) {
  %array = alloca [8 x i32]
  %third = getelementptr i32, ptr %array, i64 3
  %value = load i32, ptr %third
  ret i32 %value
}

; CHECK-LABEL: @escaping_array_stays_together
; CHECK-NOT: alloca
; CHECK: [[INDEX:%.*]] = zext i32 %index to i64
; CHECK: mul i64 [[INDEX]], 32
define void @escaping_array_stays_together(ptr %scratch, i32 %count, i32 %index) {
  %array = alloca [8 x i32]
  call void @escape(ptr %array)
  ret void
}
