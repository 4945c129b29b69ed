declare void @__weft_barrier()

; The first region keeps the loaded values: one for each work-item, the other once.
; CHECK-LABEL: define
; CHECK-DAG: [[OWN:%.*]] = load float, ptr addrspace(3)
; CHECK-DAG: [[SHARED:%.*]] = load i32, ptr addrspace(3) %local
; CHECK-DAG: getelementptr i8, ptr %scratch
; CHECK-DAG: store float [[OWN]]
; CHECK-DAG: store i32 [[SHARED]]
; CHECK: store i64 1, ptr %carried
; CHECK-NOT: __weft_barrier

; The second computes the address again.
; CHECK-LABEL: define
; CHECK-NOT: load ptr
; CHECK: [[ADDRESS:%.*]] = getelementptr float, ptr addrspace(3) %local, i32 %x
; CHECK: store float {{%.*}}, ptr addrspace(3) [[ADDRESS]]
define i1 @item(ptr %launch, ptr addrspace(3) %local, ptr %scratch, ptr %carried, i64 %g0, i64 %g1, i64 %g2,
                i32 %s0, i32 %s1, i32 %s2, i32 %x, i32 %y, i32 %z) {
  %address = getelementptr float, ptr addrspace(3) %local, i32 %x
  %own = load float, ptr addrspace(3) %address
  %shared = load i32, ptr addrspace(3) %local
  call void @__weft_barrier()
  %factor = sitofp i32 %shared to float
  %product = fmul float %own, %factor
  store float %product, ptr addrspace(3) %address
  ret i1 true
}
