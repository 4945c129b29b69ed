// What the GPU's kernels share. A group of ITEMS work-items computes BLOCK_ROWS x BLOCK_COLUMNS sums, in parts of
// PART_DEPTH products. It stages slices of A and B, BLOCK_DEPTH deep, in local memory, which has room for STAGES of
// each.
//
// A *line* is a row of A or a column of B. ALONG_DEPTH_A and ALONG_DEPTH_B say whether the elements of a line are
// closer in memory than the lines. A slice is stored as [line][depth] if BY_LINES, and otherwise as [depth][line]. The
// padding of its pitch spreads accesses over the banks.

#if USES_WARPGROUPS
#define Staged Bits
typedef float Total __attribute__((ext_vector_type(BLOCK_COLUMNS / 2)));
#elif USES_TENSOR_CORES
#define Staged Bits
#define Total float8
#else
#define Staged Sum
#define Total Sum
#endif

#define LINES_A BLOCK_ROWS
#define LINES_B BLOCK_COLUMNS
#define BY_LINES(X) (STAGES > 1 && ALONG_DEPTH_##X)
#define SLICE_SIZE(X) ((BY_LINES(X) ? LINES_##X : BLOCK_DEPTH) * PITCH(X))

#if USES_WARPGROUPS
// In place of padding, a slice is cut into panels whose rows have 128 bytes. The pieces of 16 bytes in a row change
// places, in another way for each of eight rows. That is called swizzling.
#define PANEL_BYTES 128
#define PANEL_WIDTH (PANEL_BYTES / (int)sizeof(Staged))
#define PITCH(X) (BY_LINES(X) ? BLOCK_DEPTH : LINES_##X)
#define PLACE(slice, outer, inner, outers, pitch)                                                                      \
  (slice + (((uint)(inner) / PANEL_WIDTH * (outers) + (outer)) * PANEL_WIDTH +                                         \
            ((uint)(inner) % PANEL_WIDTH ^ (uint)(outer) % 8 * (PANEL_WIDTH / 8))))
#else
#define PITCH(X) (BY_LINES(X) ? BLOCK_DEPTH + 16 / (int)sizeof(Staged) : LINES_##X + PADDING)
#define PLACE(slice, outer, inner, outers, pitch) (slice + (outer) * (pitch) + (inner))
#define SLICE_INDEX(X, line, k) (BY_LINES(X) ? (line) * PITCH(X) + (k) : (k) * PITCH(X) + (line))
#endif

#define EACH_TOTAL UNROLLED(i, TILE_ROWS) UNROLLED(j, TILE_COLUMNS)

/// Each kernel has its own way to add the product of two slices to a work-item's sums.
HELPER void multiplySlices(Total sums[][TILE_COLUMNS], const local Staged *sliceA, const local Staged *sliceB);
#if USES_WARPGROUPS
/// There `multiplySlices` only starts the work.
HELPER void awaitProducts(Total sums[][TILE_COLUMNS]);
#endif

/// Leaves the block's whole product in `sums`. `step` adds that of the slices which start at the depth `front`.
#define SUM_IN_PARTS(sums, block, step)                                                                                \
  /* It is indexed at run time, so it takes memory and no registers. A sum of one part never touches it. */            \
  Total kept[LEVELS][TILE_ROWS][TILE_COLUMNS];                                                                         \
  _Pragma("nounroll") for (Index part = 0, front = 0; part == 0 || front < block->depth; part++) {                     \
    const Index end = min(front + PART_DEPTH, block->depth);                                                           \
    EACH_TOTAL sums[i][j] = 0;                                                                                         \
    _Pragma("nounroll") for (; front < end; front += BLOCK_DEPTH) step;                                                \
    CARRY(EACH_TOTAL, sums[i][j], kept[level][i][j], part, end == block->depth);                                       \
  }

/// `row` and `column` may be outside the block.
HELPER void finishIfInside(const Block *block, Sum sum, Index row, Index column) {
  if (row < block->rows && column < block->columns) finishElement(block, sum, row, column);
}

/// A warp writes 16 rows of sums that are in local memory.
HELPER void finishStrip(const Block *block, const local float *strip, int width, int pitch, int top, int left) {
#pragma unroll 4
  for (int round = 0; round < width / 2; round++) {
    const uint index = round * 32 + get_local_id(0) % 32, row = index / width, column = index % width;
    finishIfInside(block, strip[row * pitch + column], top + row, left + column);
  }
}
