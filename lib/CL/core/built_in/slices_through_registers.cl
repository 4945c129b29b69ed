// Staging on any GPU, in one stage. The next slices are on their way in registers while the last are used.

#if USES_TENSOR_CORES
#define Staged Bits
#define STAGE(p) (*(const global Bits *)(p))
#else
#define Staged Sum
#define STAGE(p) LOAD(INPUT, , p)
#endif

#define ROUNDS(X) (LINES_##X * BLOCK_DEPTH / ITEMS)

/// Repeats the statement for each element that a work-item moves. Neighbours follow the axis that is closer in memory.
#define EACH_ELEMENT(X, statement)                                                                                     \
  UNROLLED(round, ROUNDS(X)) {                                                                                         \
    const uint position = round * ITEMS + get_local_id(0);                                                             \
    const int line = ALONG_DEPTH_##X ? position / BLOCK_DEPTH : position % LINES_##X;                                  \
    const int k = ALONG_DEPTH_##X ? position % BLOCK_DEPTH : position / LINES_##X;                                     \
    statement;                                                                                                         \
  }

HELPER void fetchSlices(Staged *a, Staged *b, const Block *block, Index front){
    EACH_ELEMENT(A, a[round] = line < block -> rows && front + k < block->depth
                                   ? STAGE(block->a + line * block->aRow + (front + k) * block->aColumn)
                                   : 0)
        EACH_ELEMENT(B, b[round] = line < block->columns && front + k < block->depth
                                       ? STAGE(block->b + (front + k) * block->bRow + line * block->bColumn)
                                       : 0)}

HELPER void multiplySlices(Total sums[][TILE_COLUMNS], const local Staged *sliceA, const local Staged *sliceB);

HELPER void multiplyBlock(Total sums[][TILE_COLUMNS], local Staged *sliceA, local Staged *sliceB, const Block *block) {
  Staged nextA[ROUNDS(A)], nextB[ROUNDS(B)];
  fetchSlices(nextA, nextB, block, 0);
  SUM_IN_PARTS(sums, block, {
    EACH_ELEMENT(A, sliceA[SLICE_INDEX(A, line, k)] = nextA[round])
    EACH_ELEMENT(B, sliceB[SLICE_INDEX(B, line, k)] = nextB[round])
    barrier(CLK_LOCAL_MEM_FENCE);
    fetchSlices(nextA, nextB, block, front + BLOCK_DEPTH);
    multiplySlices(sums, sliceA, sliceB);
    barrier(CLK_LOCAL_MEM_FENCE);
  })
}
