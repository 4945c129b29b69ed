// The product of 16-bit matrices with Hopper's `wgmma`. Four warps, a *warpgroup*, multiply 64 rows by all the columns
// of the block. The tensor cores read both slices from local memory themselves, while the work-items go on.

#define multiplyAdd JOIN(__weft_matrix_warpgroup_multiply_, INPUT)
/// Starts to add a product that is 16 deep. `a` and `b` are descriptors. The flags, which are constants, say that a
/// slice is stored as [depth][line].
Total multiplyAdd(ulong a, ulong b, Total sums, bool turnsA, bool turnsB);
/// Waits for all products. Only then may the sums be read.
Total __weft_matrix_warpgroup_wait(Total sums);

#define ITEM ((int)get_local_id(0))

/// PTX's descriptor of a matrix in local memory, with 128-byte swizzling. Its three fields count 16 bytes: the start,
/// the distance between panels, and that between groups of eight rows.
HELPER ulong describe(const local Staged *start) {
  const ulong panels = BLOCK_DEPTH * PANEL_BYTES, eightRows = 8 * PANEL_BYTES;
  return ((size_t)start & 0x3FFFF) >> 4 | panels >> 4 << 16 | eightRows >> 4 << 32 | 1UL << 62;
}

/// Where the part that starts at a line and a depth begins, before swizzling. The line is a multiple of 64.
#define PART_OF(X, slice, line, k) describe(slice + (line) * BLOCK_DEPTH + (k) * (BY_LINES(X) ? 1 : PANEL_WIDTH))

HELPER void multiplySlices(Total sums[][TILE_COLUMNS], const local Staged *sliceA, const local Staged *sliceB) {
  __asm__ volatile("wgmma.fence.sync.aligned;" : : : "memory");
#pragma unroll
  for (int k = 0; k < BLOCK_DEPTH; k += 16)
    **sums = multiplyAdd(PART_OF(A, sliceA, ITEM / 128 * 64, k), PART_OF(B, sliceB, 0, k), **sums, !BY_LINES(A),
                         !BY_LINES(B));
  __asm__ volatile("wgmma.commit_group.sync.aligned;" : : : "memory");
}

HELPER void awaitProducts(Total sums[][TILE_COLUMNS]) { **sums = __weft_matrix_warpgroup_wait(**sums); }

/// A warp puts its 16 rows in order in local memory, and writes them from there.
#define STRIP_PITCH (BLOCK_COLUMNS + 8)
/// The swizzling repeats after this many bytes of address, so slices start at a multiple of it.
#define SLICE_ALIGNMENT (8 * PANEL_BYTES)

typedef union {
  struct {
    Staged a[STAGES * SLICE_SIZE(A)], b[STAGES * SLICE_SIZE(B)];
  } slices;
  float strips[ITEMS / 32][16 * STRIP_PITCH];
} Memory;

kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void product(PARAMETERS) {
  local char room[sizeof(Memory) + SLICE_ALIGNMENT] __attribute__((aligned(16)));
  local Memory *memory = (local Memory *)(room + (-(size_t)room & (SLICE_ALIGNMENT - 16)));
  const Block block = findBlock(ARGUMENTS);
  Total sums[TILE_ROWS][TILE_COLUMNS];
  multiplyBlock(sums, memory->slices.a, memory->slices.b, &block);

  const int warp = ITEM / 32, lane = ITEM % 32;
  local float *strip = memory->strips[warp];
  barrier(CLK_LOCAL_MEM_FENCE);
  // Of each eight columns, a work-item has two neighbours in each of two rows.
  UNROLLED(pair, BLOCK_COLUMNS / 4) {
    local float *place = strip + (lane / 4 + pair % 2 * 8) * STRIP_PITCH + pair / 2 * 8 + lane % 4 * 2;
    *(local float2 *)place = (float2)((**sums)[2 * pair], (**sums)[2 * pair + 1]);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  finishStrip(&block, strip, BLOCK_COLUMNS, STRIP_PITCH, warp * 16, 0);
}
