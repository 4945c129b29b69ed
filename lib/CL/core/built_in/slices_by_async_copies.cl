// Staging with NVIDIA's `cp.async`, which copies from global to local memory without registers. While one stage is
// used, the others are on their way. A slice has the order of its matrix, so that each copy moves a run of RUN_A or
// RUN_B adjacent elements. The matrix's strides are multiples of that.

/// The part of a matrix that a slice covers, with `inner` the axis that is closer in memory.
typedef struct {
  const global Staged *start;
  Index outerStride, innerStride;
  Index outers, inners; ///< How many are left in the matrix. The slice has zeros beyond them.
} Window;

HELPER Window windowOf(const global Input *start, Index lineStride, Index depthStride, Index lines, Index depth,
                       bool isAlongDepth) {
  const Window byLines = {(const global Staged *)start, lineStride, depthStride, lines, depth};
  const Window byDepth = {(const global Staged *)start, depthStride, lineStride, depth, lines};
  return isAlongDepth ? byLines : byDepth;
}

/// It reads `bytes` of the `size`, and the rest arrive as zeros. The widest copies can bypass the first-level cache.
HELPER void startCopy(local Staged *target, const global Staged *source, int size, int bytes) {
#define COPY(cache, size)                                                                                              \
  __asm__ volatile("cp.async." cache ".shared.global [%0], [%1], " size ", %2;"                                        \
                   :                                                                                                   \
                   : "l"(target), "l"(source), "r"(bytes)                                                              \
                   : "memory")
  if (size == 16) COPY("cg", "16");
  if (size == 8) COPY("ca", "8");
  if (size == 4) COPY("ca", "4");
}

/// The slice has `outers` rows of `inners` elements.
HELPER void fetchRuns(local Staged *slice, Window window, int outers, int inners, int pitch, int run) {
  const uint inRow = inners / run, rowsAtOnce = ITEMS / inRow;
  const int first = get_local_id(0) / inRow, inner = get_local_id(0) % inRow * run;
  const int bytes = clamp(window.inners - inner, (Index)0, (Index)run) * sizeof(Staged);
  const global Staged *source = window.start + first * window.outerStride + inner * (run > 1 ? 1 : window.innerStride);
  UNROLLED(round, (outers + rowsAtOnce - 1) / rowsAtOnce) {
    const int outer = first + round * rowsAtOnce;
    if (outers >= rowsAtOnce || outer < outers)
      startCopy(PLACE(slice, outer, inner, outers, pitch), source, run * sizeof(Staged),
                outer < window.outers ? bytes : 0);
    source += rowsAtOnce * window.outerStride;
  }
}

/// For a pointer to shared virtual memory, which may be aligned only to an element.
HELPER void fetchElements(local Staged *slice, Window window, int outers, int inners, int pitch) {
#pragma nounroll
  for (uint position = get_local_id(0); position < outers * inners; position += ITEMS) {
    const int outer = position / inners, inner = position % inners;
    *PLACE(slice, outer, inner, outers, pitch) =
        outer < window.outers && inner < window.inners ? window.start[outer * window.outerStride + inner] : 0;
  }
}

#define IS_ALIGNED(X, matrix) (RUN_##X == 1 || (size_t)(matrix) % (RUN_##X * sizeof(Staged)) == 0)
#define SLICE_SHAPE(X) BY_LINES(X) ? LINES_##X : BLOCK_DEPTH, BY_LINES(X) ? BLOCK_DEPTH : LINES_##X, PITCH(X)

/// Makes one group of copies, which is empty past the end.
HELPER void fetchSlices(local Staged *sliceA, local Staged *sliceB, const Block *block, Index front) {
  const Index left = block->depth - front;
  if (left > 0) {
    const Window a =
        windowOf(block->a + front * block->aColumn, block->aRow, block->aColumn, block->rows, left, BY_LINES(A));
    const Window b =
        windowOf(block->b + front * block->bRow, block->bColumn, block->bRow, block->columns, left, BY_LINES(B));
    IS_ALIGNED(A, block->a) ? fetchRuns(sliceA, a, SLICE_SHAPE(A), RUN_A) : fetchElements(sliceA, a, SLICE_SHAPE(A));
    IS_ALIGNED(B, block->b) ? fetchRuns(sliceB, b, SLICE_SHAPE(B), RUN_B) : fetchElements(sliceB, b, SLICE_SHAPE(B));
  }
  __asm__ volatile("cp.async.commit_group;" : : : "memory");
}

/// Multiplies one stage, and starts to fill the vacant one. `front` is the depth of the first.
HELPER void advance(Total sums[][TILE_COLUMNS], local Staged *sliceA, local Staged *sliceB, const Block *block,
                    Index front, int stage, int vacant) {
  __asm__ volatile("cp.async.wait_group %0;" : : "n"(STAGES - 2) : "memory");
#if USES_WARPGROUPS
  // The tensor cores must see what this work-item has written.
  __asm__ volatile("fence.proxy.async.shared::cta;" : : : "memory");
#endif
  // After the barrier, this stage is complete and nobody reads the last one.
  barrier(CLK_LOCAL_MEM_FENCE);
  front += (STAGES - 1) * BLOCK_DEPTH;
#if USES_WARPGROUPS
  multiplySlices(sums, sliceA + stage * SLICE_SIZE(A), sliceB + stage * SLICE_SIZE(B));
  fetchSlices(sliceA + vacant * SLICE_SIZE(A), sliceB + vacant * SLICE_SIZE(B), block, front);
  awaitProducts(sums);
#else
  fetchSlices(sliceA + vacant * SLICE_SIZE(A), sliceB + vacant * SLICE_SIZE(B), block, front);
  multiplySlices(sums, sliceA + stage * SLICE_SIZE(A), sliceB + stage * SLICE_SIZE(B));
#endif
}

HELPER void multiplyBlock(Total sums[][TILE_COLUMNS], local Staged *sliceA, local Staged *sliceB, const Block *block) {
#pragma nounroll
  for (int early = 0; early < STAGES - 1; early++)
    fetchSlices(sliceA + early * SLICE_SIZE(A), sliceB + early * SLICE_SIZE(B), block, early * BLOCK_DEPTH);
  int stage = 0, vacant = STAGES - 1;
  SUM_IN_PARTS(sums, block, {
    advance(sums, sliceA, sliceB, block, front, stage, vacant);
    vacant = stage;
    stage = stage == STAGES - 1 ? 0 : stage + 1;
  })
}
