// What the CPU's and the GPU's matrix products share. Sizes and strides are an argument, so one kernel serves many
// shapes. The text follows the definitions of:
//
//   Input, Output           the types in memory, with INPUT and OUTPUT naming their LOAD_ and STORE_ macros
//   Bits                    an integer that holds an Input of the tensor cores
//   Sum, Factor, Index      the types of sums, of alpha and beta, and of offsets
//   IS_GEMM                 whether there are c_in, alpha and beta

#define PASTE(left, right) left##right
#define JOIN(left, right) PASTE(left, right)
#define HELPER static inline __attribute__((always_inline))
#define UNROLLED(name, count) _Pragma("unroll") for (int name = 0; name < (count); name++)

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

// Blocked summation. One running `float` stops growing at 2^24 ones, so a long sum is cut into parts that each start
// from zero. Level 0 adds up 256 parts, level 1 adds up 256 of those totals, and the last level takes the rest.
#define LEVELS 3

/// Follows part number `part`. After the last, `sum` is the whole sum. `each` is a loop over `sum` and `kept`, and
/// `kept` is indexed by `level`. It needs no initial value: the digits of `part` in base 256 say which levels are in
/// use.
#define CARRY(each, sum, kept, part, isLast)                                                                           \
  do {                                                                                                                 \
    int level = 0;                                                                                                     \
    _Pragma("nounroll") for (Index rest = (part);; rest >>= 8, level++) {                                              \
      const bool isTop = level == LEVELS - 1;                                                                          \
      if (isTop ? rest : rest & 255) each sum += kept;                                                                 \
      if (isTop || ((isLast) ? rest < 256 : (rest & 255) != 255)) break;                                               \
    }                                                                                                                  \
    if (!(isLast)) each kept = sum;                                                                                    \
  } while (0)

/// In elements.
typedef struct {
  long batch, row, column;
} Strides;

/// `ShapeArgument` in source.h has the same layout.
typedef struct {
  long rows, columns, depth; ///< The result is rows x columns, and each element a sum of `depth` products.
  Strides a, b, addend, c;
  long blockRows, blockColumns, blockDepth; ///< A work-group's part of the result, and the products taken at a time.
  long isReversed;                          ///< A is the argument b, and B the argument a.
} Shape;

#if IS_GEMM
#define PARAMETERS                                                                                                     \
  const global Input *a, const global Input *b, const global Output *c_in, global Output *c_out, Factor alpha,         \
      Factor beta, Shape shape
#define ARGUMENTS a, b, c_in, c_out, alpha, beta, &shape
#else
#define PARAMETERS const global Input *a, const global Input *b, global Output *c, Shape shape
#define ARGUMENTS a, b, c, c, 1, 0, &shape
#endif

/// A work-group's part of the product. Each pointer is to the first element that the group needs.
typedef struct {
  const global Input *a, *b;
  const global Output *addend;
  global Output *c;
  Index aRow, aColumn, bRow, bColumn, addendRow, addendColumn, cRow, cColumn; ///< Strides.
  Index rows, columns, depth;
  Sum alpha, beta;
} Block;

/// The groups count the blocks down, the blocks across and the batch.
HELPER Block findBlock(const global Input *a, const global Input *b, const global Output *addend, global Output *c,
                       Sum alpha, Sum beta, const Shape *shape) {
  const long top = get_group_id(0) * shape->blockRows, left = get_group_id(1) * shape->blockColumns;
  const long batch = get_group_id(2);
  Block block = {
      (shape->isReversed ? b : a) + batch * shape->a.batch + top * shape->a.row,
      (shape->isReversed ? a : b) + batch * shape->b.batch + left * shape->b.column,
      addend + (beta != 0 ? batch * shape->addend.batch + top * shape->addend.row + left * shape->addend.column : 0),
      c + batch * shape->c.batch + top * shape->c.row + left * shape->c.column, shape->a.row, shape->a.column,
      shape->b.row, shape->b.column, shape->addend.row, shape->addend.column, shape->c.row, shape->c.column,
      min(shape->rows - top, shape->blockRows), min(shape->columns - left, shape->blockColumns),
      // As in BLAS, an alpha of 0 leaves A and B unread, so that no NaN of theirs reaches the result.
      alpha != 0 ? shape->depth : 0, alpha, beta};
  return block;
}

HELPER void finishElement(const Block *block, Sum sum, Index row, Index column) {
  Sum value = block->alpha * sum;
  if (block->beta != 0)
    value += block->beta * LOAD(OUTPUT, , block->addend + row * block->addendRow + column * block->addendColumn);
  STORE(OUTPUT, , value, block->c + row * block->cRow + column * block->cColumn);
}
