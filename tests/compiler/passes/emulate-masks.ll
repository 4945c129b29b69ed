; CHECK-LABEL: @a_load_stays_within_its_page
; CHECK: [[PLACE:%.*]] = select i1 {{%.*}}, ptr addrspace(1) {{%.*}}, ptr addrspace(1) %address
; CHECK: icmp ule i32 {{%.*}}, 4080
; CHECK: load <4 x i32>, ptr addrspace(1) [[PLACE]]
; CHECK-COUNT-4: load i32
; CHECK-NOT: masked.load
define <4 x i32> @a_load_stays_within_its_page(ptr addrspace(1) %address, <4 x i1> %mask) {
  %value = call <4 x i32> @llvm.masked.load(ptr addrspace(1) align 4 %address, <4 x i1> %mask, <4 x i32> poison)
  ret <4 x i32> %value
}

; CHECK-LABEL: @idle_lanes_store_to_the_stack
; CHECK-NOT: load
; CHECK: store <4 x i32> %value
; CHECK-NOT: br i1
; CHECK-COUNT-4: store i32
; CHECK-NOT: masked.store
define void @idle_lanes_store_to_the_stack(ptr addrspace(1) %address, <4 x i32> %value, <4 x i1> %mask) {
  call void @llvm.masked.store(<4 x i32> %value, ptr addrspace(1) align 4 %address, <4 x i1> %mask)
  ret void
}
