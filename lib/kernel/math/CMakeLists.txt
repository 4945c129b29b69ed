# Each family is compiled once for float and once for double. See real.h.
# A GPU may flush denormals. Without this flag, LLVM takes tests of bits and comparisons to be the same.
list(APPEND WEFT_BUILTINS_FLAGS -fdenormal-fp-math=dynamic)
foreach(family arithmetic emulated error_function exponential gamma hyperbolic inverse_trigonometric logarithm power remainder
               representation rounding trigonometric)
  weft_add_builtins(${family}_float ${family}.cl -DREAL_WIDTH=32)
  weft_add_builtins(${family}_double ${family}.cl -DREAL_WIDTH=64)
endforeach()
weft_add_builtins(reduced_accuracy reduced_accuracy.cl -DREAL_WIDTH=32)
weft_add_builtins(half_exact half_exact.cl)
weft_add_builtins(half_approximate half_approximate.cl)
