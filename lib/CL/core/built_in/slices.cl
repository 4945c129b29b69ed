// What the GPU's kernels share. A group of ITEMS work-items computes BLOCK_ROWS x BLOCK_COLUMNS sums, in parts of
// PART_DEPTH products. It stages slices of A and B, BLOCK_DEPTH deep, in local memory, as `Staged` elements at
// [depth][row] and [depth][column]. Each passes through registers, so that it is on its way while the last is used.
// PADDING spreads stores along the depth over the banks.

#define ROUNDS_A (BLOCK_ROWS * BLOCK_DEPTH / ITEMS)
#define ROUNDS_B (BLOCK_COLUMNS * BLOCK_DEPTH / ITEMS)
#define PITCH_A (BLOCK_ROWS + PADDING)
#define PITCH_B (BLOCK_COLUMNS + PADDING)

#if USES_TENSOR_CORES
#define Staged ushort
#define STAGE(p) (*(const global ushort *)(p))
#define Total float8
#else
#define Staged Sum
#define STAGE(p) LOAD(INPUT, , p)
#define Total Sum
#endif

#define EACH_TOTAL UNROLLED(i, TILE_ROWS) UNROLLED(j, TILE_COLUMNS)

/// Which of a slice's `lines` x BLOCK_DEPTH elements a work-item moves in a round. Neighbours follow the axis that is
/// closer in memory, which A_ALONG_DEPTH and B_ALONG_DEPTH name.
#define SLICE_ELEMENT(round, lines, isAlongDepth)                                                                      \
  const uint position = (round) * ITEMS + get_local_id(0);                                                             \
  const int line = (isAlongDepth) ? position / BLOCK_DEPTH : position % (lines);                                       \
  const int k = (isAlongDepth) ? position % BLOCK_DEPTH : position / (lines)

HELPER void fetchSlices(Staged *a, Staged *b, const Block *block, Index front) {
#pragma unroll
  for (int round = 0; round < ROUNDS_A; round++) {
    SLICE_ELEMENT(round, BLOCK_ROWS, A_ALONG_DEPTH);
    const bool exists = line < block->rows && front + k < block->depth;
    a[round] = exists ? STAGE(block->a + line * block->aRow + (front + k) * block->aColumn) : 0;
  }
#pragma unroll
  for (int round = 0; round < ROUNDS_B; round++) {
    SLICE_ELEMENT(round, BLOCK_COLUMNS, B_ALONG_DEPTH);
    const bool exists = line < block->columns && front + k < block->depth;
    b[round] = exists ? STAGE(block->b + (front + k) * block->bRow + line * block->bColumn) : 0;
  }
}

HELPER void stageSlices(local Staged *sliceA, local Staged *sliceB, const Staged *a, const Staged *b) {
#pragma unroll
  for (int round = 0; round < ROUNDS_A; round++) {
    SLICE_ELEMENT(round, BLOCK_ROWS, A_ALONG_DEPTH);
    sliceA[k * PITCH_A + line] = a[round];
  }
#pragma unroll
  for (int round = 0; round < ROUNDS_B; round++) {
    SLICE_ELEMENT(round, BLOCK_COLUMNS, B_ALONG_DEPTH);
    sliceB[k * PITCH_B + line] = b[round];
  }
}

/// Each kernel has its own way to add the product of two slices to a work-item's sums.
HELPER void multiplySlices(Total sums[][TILE_COLUMNS], const local Staged *sliceA, const local Staged *sliceB);

HELPER void multiplyBlock(Total sums[][TILE_COLUMNS], local Staged *sliceA, local Staged *sliceB, const Block *block) {
  Staged nextA[ROUNDS_A], nextB[ROUNDS_B];
  // It is indexed at run time, so it takes memory and no registers. A sum of one part never touches it.
  Total kept[LEVELS][TILE_ROWS][TILE_COLUMNS];
  fetchSlices(nextA, nextB, block, 0);
#pragma nounroll
  for (Index part = 0, front = 0; part == 0 || front < block->depth; part++) {
    const Index end = min(front + PART_DEPTH, block->depth);
    EACH_TOTAL sums[i][j] = 0;
#pragma nounroll
    for (; front < end; front += BLOCK_DEPTH) {
      stageSlices(sliceA, sliceB, nextA, nextB);
      barrier(CLK_LOCAL_MEM_FENCE);
      fetchSlices(nextA, nextB, block, front + BLOCK_DEPTH);
      multiplySlices(sums, sliceA, sliceB);
      barrier(CLK_LOCAL_MEM_FENCE);
    }
    CARRY(EACH_TOTAL, sums[i][j], kept[level][i][j], part, end == block->depth);
  }
}

/// `row` and `column` may be outside the block.
HELPER void finishIfInside(const Block *block, Sum sum, Index row, Index column) {
  if (row < block->rows && column < block->columns) finishElement(block, sum, row, column);
}
