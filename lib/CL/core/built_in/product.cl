// What the CPU's and the GPU's matrix products share. A program has a copy for each kernel, between the definitions of:
//
//   NUMBER                  which kernel it is
//   ROWS, COLUMNS, DEPTH    the result is ROWS x COLUMNS, and each element a sum of DEPTH products
//   A_BATCH, A_ROW, ...     the strides of A, B, ADDEND and C, in elements
//   Input, Output           the types in memory, with INPUT and OUTPUT naming their LOAD_ and STORE_ macros
//   Sum, Factor, Index      the types of sums, of alpha and beta, and of offsets
//   IS_GEMM, IS_REVERSED    whether there are c_in, alpha and beta, and whether A is the argument b
//   BLOCK_ROWS, _COLUMNS    the part of the result that one work-group computes, BLOCK_DEPTH products at a time

#define PASTE(left, right) left##right
#define JOIN(left, right) PASTE(left, right)
#define OWN(name) JOIN(name, NUMBER)
#define HELPER static inline __attribute__((always_inline))
// Of a positive value, which may be an `int` constant with no room above it.
#define DIVIDE_UP(value, divisor) (((value) - 1) / (divisor) + 1)

// `n` is the length of a vector, or nothing for a scalar.
#define vload(offset, p) (p)[offset]
#define vstore(value, offset, p) ((p)[offset] = (value))
#define LOAD_REAL(n, p) JOIN(vload, n)(0, p)
#define LOAD_INTEGER(n, p) JOIN(convert_uint, n)(LOAD_REAL(n, p))
#define LOAD_HALF(n, p) JOIN(vload_half, n)(0, p)
#define LOAD_BFLOAT(n, p) JOIN(as_float, n)(LOAD_INTEGER(n, p) << 16)
#define STORE_REAL(n, value, p) JOIN(vstore, n)(value, 0, p)
#define STORE_INTEGER(n, value, p) STORE_REAL(n, JOIN(as_int, n)(value), p)
#define STORE_HALF(n, value, p) JOIN(vstore_half, n)(value, 0, p)
#define STORE_BFLOAT(n, value, p) STORE_REAL(n, JOIN(convert_ushort, n)(ROUND_BFLOAT(JOIN(as_uint, n)(value)) >> 16), p)
// To the nearest, and to even. A NaN stays one.
#define ROUND_BFLOAT(bits)                                                                                             \
  (((bits) & 0x7fffffffu) > 0x7f800000u ? (bits) | 0x400000u : (bits) + 0x7fffu + ((bits) >> 16 & 1u))
#define LOAD(format, n, p) JOIN(LOAD_, format)(n, p)
#define STORE(format, n, value, p) JOIN(STORE_, format)(n, value, p)

#undef PARAMETERS
#undef OUTPUTS
#if IS_GEMM
#define PARAMETERS                                                                                                     \
  const global Input *a, const global Input *b, const global Output *c_in, global Output *c_out, Factor alpha,         \
      Factor beta
#define OUTPUTS c_in, c_out, alpha, beta
#else
#define PARAMETERS const global Input *a, const global Input *b, global Output *c
#define OUTPUTS c, c, 1, 0
#endif

/// A work-group's matrices, and where its block starts in the result.
#define Block OWN(Block)
typedef struct {
  const global Input *a, *b;
  const global Output *addend;
  global Output *c;
  Sum alpha, beta;
  Index top, left;
} Block;

#define findBlock OWN(findBlock)
HELPER Block findBlock(const global Input *a, const global Input *b, const global Output *addend, global Output *c,
                       Sum alpha, Sum beta) {
  const size_t down = DIVIDE_UP(ROWS, BLOCK_ROWS), across = DIVIDE_UP(COLUMNS, BLOCK_COLUMNS), group = get_group_id(0);
  const Index batch = group / (down * across);
  Block block = {(IS_REVERSED ? b : a) + batch * A_BATCH,
                 (IS_REVERSED ? a : b) + batch * B_BATCH,
                 addend + (beta != 0 ? batch * ADDEND_BATCH : 0),
                 c + batch * C_BATCH,
                 alpha,
                 beta,
                 group % down * BLOCK_ROWS,
                 group / down % across * BLOCK_COLUMNS};
  return block;
}
