// A product of one row on a CPU. Each element of B is used once, so nothing is packed, and the kernel reads STREAMS of
// B's columns at a time if BY_COLUMNS, and otherwise as many of its rows. A block has up to MAX_COLUMNS. IS_A_DENSE
// says that A's elements are adjacent.

#if BY_COLUMNS

HELPER Sum sumOfLanes(Vector sums) {
#pragma unroll
  for (int round = 1; round < WIDTH; round *= 2) sums.lo = sums.even + sums.odd;
  return sums.s0;
}

HELPER Vector loadA(const Block *block, long k) {
  if (IS_A_DENSE) return LOAD_INPUTS(block->a + k);
  Vector result;
  UNROLLED(lane, WIDTH) result[lane] = LOAD(INPUT, , block->a + (k + lane) * block->aColumn);
  return result;
}

#define EACH_STREAM UNROLLED(i, STREAMS)

CPU_KERNEL void product(PARAMETERS) {
  const Block block = findBlock(ARGUMENTS);
  const long whole = block.depth / WIDTH * WIDTH;
#pragma nounroll
  for (long column = 0; column < block.columns; column += STREAMS) {
    // The last columns overlap those before them, perhaps of another block.
    const long first = min(column, block.columns - STREAMS);
    const global Input *columns = block.b + first * block.bColumn;
    Vector sums[STREAMS], kept[LEVELS][STREAMS];
#pragma nounroll
    for (long part = 0, k = 0; part == 0 || k < whole; part++) {
      const long end = min(k + shape.blockDepth, whole);
      EACH_STREAM sums[i] = 0;
#pragma nounroll
      for (; k < end; k += WIDTH) {
        const Vector row = loadA(&block, k);
        EACH_STREAM sums[i] += row * LOAD_INPUTS(columns + i * block.bColumn + k);
      }
      CARRY(EACH_STREAM, sums[i], kept[level][i], part, end == whole);
    }
    if (whole < block.depth) {
      // So does the last vector, whose first lanes have been counted.
      const long k = block.depth - WIDTH;
      const Vector row = loadA(&block, k);
      EACH_STREAM sums[i] =
          laneNumbers() < (Sum)(whole - k) ? sums[i] : sums[i] + row * LOAD_INPUTS(columns + i * block.bColumn + k);
    }
    EACH_STREAM if (first + i >= column) finishElement(&block, sumOfLanes(sums[i]), 0, first + i);
  }
}

#else

/// `rows` is a constant.
HELPER void addRows(Vector *sums, const Block *block, long k, int rows) {
  const global Input *b = block->b + k * block->bRow;
  Sum a[STREAMS];
  UNROLLED(i, STREAMS) a[i] = i < rows ? LOAD(INPUT, , block->a + (k + i) * block->aColumn) : 0;
  // The last vector overlaps the one before it, perhaps of another block.
#pragma nounroll
  for (long column = 0; column < block->columns; column += WIDTH, sums++) {
    Vector sum = 0;
    UNROLLED(i, STREAMS)
    if (i < rows) sum += a[i] * LOAD_INPUTS(b + i * block->bRow + min(column, block->columns - WIDTH));
    *sums += sum;
  }
}

#define EACH_VECTOR _Pragma("nounroll") for (long v = 0; v * WIDTH < block.columns; v++)

CPU_KERNEL void product(PARAMETERS) {
  const Block block = findBlock(ARGUMENTS);
  Vector sums[MAX_COLUMNS / WIDTH], kept[LEVELS][MAX_COLUMNS / WIDTH];
#pragma nounroll
  for (long part = 0, k = 0; part == 0 || k < block.depth; part++) {
    const long end = min(k + shape.blockDepth, block.depth);
    EACH_VECTOR sums[v] = 0;
#pragma nounroll
    for (; k + STREAMS <= end; k += STREAMS) addRows(sums, &block, k, STREAMS);
#pragma nounroll
    for (; k < end; k++) addRows(sums, &block, k, 1);
    CARRY(EACH_VECTOR, sums[v], kept[level][v], part, end == block.depth);
  }
  const long rest = block.columns % WIDTH, whole = block.columns - rest;
  finishRun(&block, (const Sum *)sums, 0, 0, whole);
  finishRun(&block, (const Sum *)sums + whole + WIDTH - rest, 0, whole, rest);
}

#endif
