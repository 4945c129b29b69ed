// A product of one row on a CPU. Each element of B is used once, so nothing is packed, and the kernel reads STREAMS of
// B's columns at a time if BY_COLUMNS, and otherwise as many of its rows.

#if BY_COLUMNS

#define sumOfLanes OWN(sumOfLanes)
HELPER Sum sumOfLanes(Vector sums) {
#pragma unroll
  for (int round = 1; round < WIDTH; round *= 2) sums.lo = sums.even + sums.odd;
  return sums.s0;
}

#define addProducts OWN(addProducts)
HELPER void addProducts(Vector *sums, const Block *block, long column, long k, int count) {
  const Vector a = loadInput(block->a + k * A_COLUMN, A_COLUMN, count);
#pragma unroll
  for (int i = 0; i < STREAMS; i++) sums[i] += a * loadInput(block->b + (column + i) * B_COLUMN + k, 1, count);
}

CPU_KERNEL void OWN(product)(PARAMETERS) {
  const Block block = findBlock(a, b, OUTPUTS);
#pragma nounroll
  for (long column = block.left; column < min((long)block.left + BLOCK_COLUMNS, (long)COLUMNS); column += STREAMS) {
    // The last columns overlap those before them.
    const long first = min(column, (long)COLUMNS - STREAMS);
    Vector sums[STREAMS];
#pragma unroll
    for (int i = 0; i < STREAMS; i++) sums[i] = 0;
#pragma nounroll
    for (long k = 0; k + WIDTH <= DEPTH; k += WIDTH) addProducts(sums, &block, first, k, WIDTH);
    if (DEPTH % WIDTH) addProducts(sums, &block, first, DEPTH / WIDTH * WIDTH, DEPTH % WIDTH);
#pragma unroll
    for (int i = 0; i < STREAMS; i++)
      if (first + i >= column) finishVector(&block, sumOfLanes(sums[i]), 0, first + i, 1);
  }
}

#else

#define addRows OWN(addRows)
HELPER void addRows(Vector *sums, const Block *block, long k, int rows, long columns) {
  const global Input *b = block->b + k * B_ROW + block->left;
  Sum a[STREAMS];
#pragma unroll
  for (int i = 0; i < STREAMS; i++) a[i] = i < rows ? LOAD(INPUT, , block->a + (k + i) * A_COLUMN) : 0;
  // The last vector overlaps the one before it.
#pragma nounroll
  for (long column = 0; column < columns; column += WIDTH, sums++) {
    Vector sum = 0;
#pragma unroll
    for (int i = 0; i < STREAMS; i++)
      if (i < rows) sum += a[i] * loadInput(b + i * (long)B_ROW + min(column, columns - WIDTH), 1, WIDTH);
    *sums += sum;
  }
}

CPU_KERNEL void OWN(product)(PARAMETERS) {
  const Block block = findBlock(a, b, OUTPUTS);
  const long columns = min((long)COLUMNS - block.left, (long)BLOCK_COLUMNS), whole = columns / WIDTH;
  Vector sums[BLOCK_COLUMNS / WIDTH];
#pragma nounroll
  for (long v = 0; v * WIDTH < columns; v++) sums[v] = 0;
#pragma nounroll
  for (long k = 0; k + STREAMS <= DEPTH; k += STREAMS) addRows(sums, &block, k, STREAMS, columns);
  if (DEPTH % STREAMS) addRows(sums, &block, DEPTH / STREAMS * STREAMS, DEPTH % STREAMS, columns);
#pragma nounroll
  for (long v = 0; v < whole; v++) finishVector(&block, sums[v], 0, block.left + v * WIDTH, WIDTH);
  if (!LAST_COLUMNS || whole * WIDTH == columns) return;
  Vector last = 0;
#pragma unroll
  for (int lane = 0; lane < LAST_COLUMNS; lane++) last[lane] = sums[whole][WIDTH - LAST_COLUMNS + lane];
  finishVector(&block, last, 0, COLUMNS - LAST_COLUMNS, LAST_COLUMNS);
}

#endif
