; The first parameter is the work-item's id.

; CHECK-LABEL: @fields_of_a_record_are_one_load
; CHECK: load <3 x float>
; CHECK-NOT: load
define float @fields_of_a_record_are_one_load(i64 %id, ptr addrspace(1) %in) {
  %x = getelementptr [5 x float], ptr addrspace(1) %in, i64 %id
  %y = getelementptr i8, ptr addrspace(1) %x, i64 4
  %z = getelementptr i8, ptr addrspace(1) %x, i64 8
  %c = load float, ptr addrspace(1) %z
  %a = load float, ptr addrspace(1) %x
  %b = load float, ptr addrspace(1) %y
  %ab = fadd float %a, %b
  %sum = fadd float %ab, %c
  ret float %sum
}

; CHECK-LABEL: @no_load_passes_a_store_that_may_alias
; CHECK-NOT: <2 x float>
define float @no_load_passes_a_store_that_may_alias(i64 %id, ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %x = getelementptr [5 x float], ptr addrspace(1) %in, i64 %id
  %y = getelementptr i8, ptr addrspace(1) %x, i64 4
  %a = load float, ptr addrspace(1) %x
  store float %a, ptr addrspace(1) %out
  %b = load float, ptr addrspace(1) %y
  ret float %b
}

; In a buffer of unknown size, the second index may have wrapped.
; CHECK-LABEL: @unsigned_indices_merge_only_in_small_objects
; CHECK-COUNT-2: store i32 0, ptr addrspace(1)
; CHECK: store <2 x i32> zeroinitializer, ptr addrspace(3)
define void @unsigned_indices_merge_only_in_small_objects(i32 %id, ptr addrspace(1) %global, ptr addrspace(3) %local) {
  %first = mul i32 %id, 7
  %second = add i32 %first, 1
  %i = zext i32 %first to i64
  %j = zext i32 %second to i64
  %a = getelementptr i32, ptr addrspace(1) %global, i64 %i
  %b = getelementptr i32, ptr addrspace(1) %global, i64 %j
  %c = getelementptr i32, ptr addrspace(3) %local, i64 %i
  %d = getelementptr i32, ptr addrspace(3) %local, i64 %j
  store i32 0, ptr addrspace(1) %a
  store i32 0, ptr addrspace(1) %b
  store i32 0, ptr addrspace(3) %c
  store i32 0, ptr addrspace(3) %d
  ret void
}
