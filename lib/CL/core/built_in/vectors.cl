// What the CPU's kernels share. They compute on vectors of WIDTH sums, in groups of one work-item.

#define Vector JOIN(Sum, WIDTH)
#define CPU_KERNEL kernel __attribute__((reqd_work_group_size(1, 1, 1), vec_type_hint(Vector)))
#define LOAD_INPUTS(p) LOAD(INPUT, WIDTH, p)

/// 0, 1, 2 and so on.
HELPER Vector laneNumbers(void) {
  Vector lanes;
  UNROLLED(lane, WIDTH) lanes[lane] = lane;
  return lanes;
}

/// Whether the next two functions can be used.
HELPER bool hasDenseRows(const Block *block) {
  return block->cColumn == 1 && (block->beta == 0 || block->addendColumn == 1);
}

/// Defines a function that writes `n` sums to a row of the result.
#define DEFINE_FINISH(name, n)                                                                                         \
  HELPER void name(const Block *block, JOIN(Sum, n) sums, long row, long column) {                                     \
    JOIN(Sum, n) value = block->alpha * sums;                                                                          \
    if (block->beta != 0) value += block->beta * LOAD(OUTPUT, n, block->addend + row * block->addendRow + column);     \
    STORE(OUTPUT, n, value, block->c + row * block->cRow + column);                                                    \
  }
DEFINE_FINISH(finishVector, WIDTH)
DEFINE_FINISH(finishFour, 4)

/// Writes `count` sums to a row of the result, in any layout.
HELPER void finishRun(const Block *block, const Sum *sums, long row, long column, long count) {
  long done = 0;
  if (hasDenseRows(block)) {
#pragma nounroll
    for (; done + WIDTH <= count; done += WIDTH) finishVector(block, LOAD_REAL(WIDTH, sums + done), row, column + done);
#pragma nounroll
    for (; done + 4 <= count; done += 4) finishFour(block, LOAD_REAL(4, sums + done), row, column + done);
  }
#pragma nounroll
  for (; done < count; done++) finishElement(block, sums[done], row, column + done);
}
