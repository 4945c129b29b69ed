; CHECK-LABEL: @local_memory_is_blended
; CHECK: [[PLACE:%.*]] = select i1 {{%.*}}, ptr addrspace(3) {{%.*}}, ptr addrspace(3) %address
; CHECK: [[OLD:%.*]] = load volatile <4 x i32>, ptr addrspace(3) [[PLACE]]
; CHECK: select <4 x i1> %mask, <4 x i32> %value, <4 x i32> [[OLD]]
; CHECK-NOT: masked.store
define void @local_memory_is_blended(ptr addrspace(3) %address, <4 x i32> %value, <4 x i1> %mask) {
  call void @llvm.masked.store(<4 x i32> %value, ptr addrspace(3) align 4 %address, <4 x i1> %mask)
  ret void
}

; Other threads may write the idle lanes' elements.
; CHECK-LABEL: @global_memory_is_never_read
; CHECK-NOT: load
; CHECK: store <4 x i32> %value
; CHECK-NOT: load
; CHECK: masked.store
define void @global_memory_is_never_read(ptr addrspace(1) %address, <4 x i32> %value, <4 x i1> %mask) {
  call void @llvm.masked.store(<4 x i32> %value, ptr addrspace(1) align 4 %address, <4 x i1> %mask)
  ret void
}
