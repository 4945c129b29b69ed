// What the GPU's kernels share. A group of ITEMS work-items computes BLOCK_ROWS x BLOCK_COLUMNS sums, in parts of
// PART_DEPTH products. It stages slices of A and B, BLOCK_DEPTH deep, in local memory, as `Staged` elements at
// [depth][row] and [depth][column]. Each is on its way while the last is used: in registers, or with IS_ASYNC, into a
// second stage of local memory. PADDING spreads stores along the depth over the banks.

#define ROUNDS_A (BLOCK_ROWS * BLOCK_DEPTH / ITEMS)
#define ROUNDS_B (BLOCK_COLUMNS * BLOCK_DEPTH / ITEMS)
#define PITCH_A (BLOCK_ROWS + PADDING)
#define PITCH_B (BLOCK_COLUMNS + PADDING)
#define SLICE_A (BLOCK_DEPTH * PITCH_A)
#define SLICE_B (BLOCK_DEPTH * PITCH_B)
#define STAGES (1 + IS_ASYNC)

#if USES_TENSOR_CORES && !IS_ASYNC
#define Staged ushort
#define STAGE(p) (*(const global ushort *)(p))
#else
#define Staged Sum
#define STAGE(p) LOAD(INPUT, , p)
#endif

#if USES_TENSOR_CORES
#define Total float8
#else
#define Total Sum
#endif

#define EACH_TOTAL UNROLLED(i, TILE_ROWS) UNROLLED(j, TILE_COLUMNS)

/// Which of a slice's `lines` x BLOCK_DEPTH elements a work-item moves in a round. Neighbours follow the axis that is
/// closer in memory, which A_ALONG_DEPTH and B_ALONG_DEPTH name.
#define SLICE_ELEMENT(round, lines, isAlongDepth)                                                                      \
  const uint position = (round) * ITEMS + get_local_id(0);                                                             \
  const int line = (isAlongDepth) ? position / BLOCK_DEPTH : position % (lines);                                       \
  const int k = (isAlongDepth) ? position % BLOCK_DEPTH : position / (lines)

#if IS_ASYNC
#define Transit local Staged *
#define TRANSIT_INDEX(round, position) (position)
/// An element that does not exist is not read, and arrives as zero.
#define FETCH(target, exists, base, offset)                                                                            \
  __asm__ volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;"                                                     \
                   :                                                                                                   \
                   : "l"(&(target)), "l"((base) + ((exists) ? (offset) : 0)), "n"((int)sizeof(Staged)),                \
                     "r"((exists) ? (int)sizeof(Staged) : 0)                                                           \
                   : "memory")
#else
#define Transit Staged *
#define TRANSIT_INDEX(round, position) (round)
#define FETCH(target, exists, base, offset) ((target) = (exists) ? STAGE((base) + (offset)) : 0)
#endif

HELPER void fetchSlices(Transit a, Transit b, const Block *block, Index front) {
#pragma unroll
  for (int round = 0; round < ROUNDS_A; round++) {
    SLICE_ELEMENT(round, BLOCK_ROWS, A_ALONG_DEPTH);
    const bool exists = line < block->rows && front + k < block->depth;
    FETCH(a[TRANSIT_INDEX(round, k * PITCH_A + line)], exists, block->a,
          line * block->aRow + (front + k) * block->aColumn);
  }
#pragma unroll
  for (int round = 0; round < ROUNDS_B; round++) {
    SLICE_ELEMENT(round, BLOCK_COLUMNS, B_ALONG_DEPTH);
    const bool exists = line < block->columns && front + k < block->depth;
    FETCH(b[TRANSIT_INDEX(round, k * PITCH_B + line)], exists, block->b,
          (front + k) * block->bRow + line * block->bColumn);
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

/// `sliceA` and `sliceB` have room for STAGES slices.
HELPER void multiplyBlock(Total sums[][TILE_COLUMNS], local Staged *sliceA, local Staged *sliceB, const Block *block) {
  // It is indexed at run time, so it takes memory and no registers. A sum of one part never touches it.
  Total kept[LEVELS][TILE_ROWS][TILE_COLUMNS];
#if IS_ASYNC
  int stage = 0;
  if (block->depth > 0) fetchSlices(sliceA, sliceB, block, 0);
#else
  Staged nextA[ROUNDS_A], nextB[ROUNDS_B];
  fetchSlices(nextA, nextB, block, 0);
#endif
#pragma nounroll
  for (Index part = 0, front = 0; part == 0 || front < block->depth; part++) {
    const Index end = min(front + PART_DEPTH, block->depth);
    EACH_TOTAL sums[i][j] = 0;
#pragma nounroll
    for (; front < end; front += BLOCK_DEPTH) {
#if IS_ASYNC
      // After the barrier, this stage is complete and nobody reads the other.
      __asm__ volatile("cp.async.wait_all;" : : : "memory");
      barrier(CLK_LOCAL_MEM_FENCE);
      if (front + BLOCK_DEPTH < block->depth)
        fetchSlices(sliceA + !stage * SLICE_A, sliceB + !stage * SLICE_B, block, front + BLOCK_DEPTH);
      multiplySlices(sums, sliceA + stage * SLICE_A, sliceB + stage * SLICE_B);
      stage = !stage;
#else
      stageSlices(sliceA, sliceB, nextA, nextB);
      barrier(CLK_LOCAL_MEM_FENCE);
      fetchSlices(nextA, nextB, block, front + BLOCK_DEPTH);
      multiplySlices(sums, sliceA, sliceB);
      barrier(CLK_LOCAL_MEM_FENCE);
#endif
    }
    CARRY(EACH_TOTAL, sums[i][j], kept[level][i][j], part, end == block->depth);
  }
}

/// `row` and `column` may be outside the block.
HELPER void finishIfInside(const Block *block, Sum sum, Index row, Index column) {
  if (row < block->rows && column < block->columns) finishElement(block, sum, row, column);
}
