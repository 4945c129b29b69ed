; CHECK-LABEL: @signed_division_avoids_zero_and_minus_one
; CHECK: icmp eq i32 {{%.*}}, -1
; CHECK: [[DIVISOR:%.*]] = call i32 @llvm.umax.i32(i32 {{%.*}}, i32 1)
; CHECK: sdiv i32 {{%.*}}, [[DIVISOR]]
define i32 @signed_division_avoids_zero_and_minus_one(i32 %a, i32 %b) {
  %quotient = sdiv i32 %a, %b
  ret i32 %quotient
}

; CHECK-LABEL: @harmless_constant_stays
; CHECK-NEXT: sdiv i32 %a, 7
define i32 @harmless_constant_stays(i32 %a) {
  %quotient = sdiv i32 %a, 7
  ret i32 %quotient
}
