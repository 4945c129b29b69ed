; CHECK-LABEL: @latest_term_comes_last
; CHECK: [[SUM:%.*]] = add <4 x i32> {{%.*}}, %late
; CHECK-NEXT: ret <4 x i32> [[SUM]]
define <4 x i32> @latest_term_comes_last(<4 x i32> %early) {
  %a = mul <4 x i32> %early, %early
  %b = mul <4 x i32> %a, %a
  %c = mul <4 x i32> %b, %b
  %d = mul <4 x i32> %c, %c
  %e = mul <4 x i32> %d, %d
  %f = mul <4 x i32> %e, %e
  %late = mul <4 x i32> %f, %f
  %part = add <4 x i32> %late, %early
  %sum = add <4 x i32> %part, splat (i32 5)
  ret <4 x i32> %sum
}
