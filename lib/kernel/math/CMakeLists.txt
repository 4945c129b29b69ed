# Each family is compiled once for float and once for double. See real.h.
foreach(family arithmetic error_function exponential gamma hyperbolic inverse_trigonometric logarithm power remainder
               representation rounding trigonometric)
  weft_add_builtins(${family}_float ${family}.cl -DREAL_WIDTH=32)
  weft_add_builtins(${family}_double ${family}.cl -DREAL_WIDTH=64)
endforeach()
# Without this flag, LLVM turns tests of bits into comparisons, which may flush denormals.
weft_add_builtins(emulated_float emulated.cl -DREAL_WIDTH=32 -fdenormal-fp-math=dynamic)
weft_add_builtins(emulated_double emulated.cl -DREAL_WIDTH=64 -fdenormal-fp-math=dynamic)
weft_add_builtins(reduced_accuracy reduced_accuracy.cl -DREAL_WIDTH=32)
weft_add_builtins(half_exact half_exact.cl)
weft_add_builtins(half_approximate half_approximate.cl)
