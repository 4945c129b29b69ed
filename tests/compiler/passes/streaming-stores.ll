; CHECK-LABEL: @only_a_buffer_that_is_not_read_is_streamed
; CHECK: store <16 x float> %value, ptr addrspace(1) %in, align 4{{$}}
; CHECK: store <16 x float> %value, ptr addrspace(1) %out, align 64, !nontemporal
; CHECK: store <16 x float> %value, ptr addrspace(1) %out, align 4{{$}}
; CHECK: @llvm.x86.sse.sfence
define void @only_a_buffer_that_is_not_read_is_streamed(ptr %launch) "weft.overlapping-arguments"="0" {
  %arguments = load ptr, ptr %launch, !invariant.load !{}
  %second = getelementptr i8, ptr %arguments, i64 8
  %in = load ptr addrspace(1), ptr %arguments, !invariant.load !{}
  %out = load ptr addrspace(1), ptr %second, !invariant.load !{}
  %value = load <16 x float>, ptr addrspace(1) %in, align 4
  store <16 x float> %value, ptr addrspace(1) %in, align 4
  store <16 x float> %value, ptr addrspace(1) %out, align 4
  ret void
}
