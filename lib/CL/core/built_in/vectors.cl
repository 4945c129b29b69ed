// What the CPU's kernels share. They compute on vectors of WIDTH sums, in groups of one work-item.

#define Vector JOIN(Sum, WIDTH)
#define LAST_COLUMNS (COLUMNS % WIDTH)
#define CPU_KERNEL kernel __attribute__((reqd_work_group_size(1, 1, 1), vec_type_hint(Vector)))

/// Defines a function that loads `count` elements and pads them with zeros. `stride` and `count` are constants.
#define DEFINE_LOAD(name, Stored, format)                                                                              \
  HELPER Vector name(const global Stored *from, long stride, int count) {                                              \
    if (stride == 1 && count == WIDTH) return LOAD(format, WIDTH, from);                                               \
    Vector result = 0;                                                                                                 \
    _Pragma("unroll") for (int lane = 0; lane < WIDTH; lane++) if (lane < count) result[lane] =                        \
        LOAD(format, , from + lane * stride);                                                                          \
    return result;                                                                                                     \
  }
#define loadInput OWN(loadInput)
#define loadOutput OWN(loadOutput)
DEFINE_LOAD(loadInput, Input, INPUT)
DEFINE_LOAD(loadOutput, Output, OUTPUT)

/// Writes the first `count` sums to the result. `count` is a constant.
#define finishVector OWN(finishVector)
HELPER void finishVector(const Block *block, Vector sums, long row, long column, int count) {
  Vector value = block->alpha * sums;
  if (block->beta != 0)
    value += block->beta * loadOutput(block->addend + row * ADDEND_ROW + column * ADDEND_COLUMN, ADDEND_COLUMN, count);
  global Output *to = block->c + row * C_ROW + column * C_COLUMN;
  if (C_COLUMN == 1 && count == WIDTH) {
    STORE(OUTPUT, WIDTH, value, to);
    return;
  }
#pragma unroll
  for (int lane = 0; lane < WIDTH; lane++)
    if (lane < count) STORE(OUTPUT, , (Sum)value[lane], to + lane * (long)C_COLUMN);
}
