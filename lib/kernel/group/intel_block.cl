// The block reads and writes of cl_intel_subgroups, for the unsigned integer TYPE.
#define AXES 2
#include "group/lanes.h"
#include "image/texels.h"

// In a buffer, a block is rows of WIDTH consecutive elements. So each row is one vector on a CPU, and one coalesced
// access on a GPU.
#define ROW_IN_BUFFER(space, ...)                                                                                      \
  FOLDED TYPE readRow(const space TYPE *block, int row) { return (block + row * WIDTH)[LANE]; }                        \
  FOLDED void writeRow(space TYPE *block, int row, TYPE value) { (block + row * WIDTH)[LANE] = value; }
ROW_IN_BUFFER(global)
ROW_IN_BUFFER(local)
ROW_IN_BUFFER(generic)

BUILTIN PURE ulong __weft_bits(read_only image2d_t image);
BUILTIN PURE ulong __weft_bits(write_only image2d_t image);
BUILTIN PURE ulong __weft_bits(read_write image2d_t image);

typedef TYPE __attribute__((aligned(1))) Unaligned;

FOLDED long bytesInRow(ulong image) { return (long)sizeOf(image).x << log2TexelBytes(formatOf(image)); }
FOLDED global uchar *startOfRow(ulong image, int y) {
  return descriptorOf(image)->pixels + y * descriptorOf(image)->rowPitch;
}
FOLDED long firstByte(int2 corner) { return corner.x + (long)(LANE * sizeof(TYPE)); }

/// Beyond an edge of the image, the texel at that edge repeats.
HELPER TYPE readRow(ulong image, int2 corner, int row) {
  long y = (long)corner.y + row, height = sizeOf(image).y;
  global uchar *bytes = startOfRow(image, y < 0 ? 0 : y < height ? y : height - 1);
  long first = firstByte(corner), end = bytesInRow(image);
  if (first >= 0 && first + (long)sizeof(TYPE) <= end) return *(global Unaligned *)(bytes + first);

  long texelBytes = 1 << log2TexelBytes(formatOf(image));
  TYPE value = 0;
  for (uint byte = 0; byte < sizeof(TYPE); byte++) {
    long x = first + byte, inTexel = x & (texelBytes - 1);
    value |= (TYPE)bytes[x < 0 ? inTexel : x < end ? x : end - texelBytes + inTexel] << 8 * byte;
  }
  return value;
}

/// Bytes beyond an edge of the image are dropped.
HELPER void writeRow(ulong image, int2 corner, int row, TYPE value) {
  long y = (long)corner.y + row;
  if (y < 0 || y >= sizeOf(image).y) return;
  global uchar *bytes = startOfRow(image, y);
  long first = firstByte(corner), end = bytesInRow(image);
  if (first >= 0 && first + (long)sizeof(TYPE) <= end) {
    *(global Unaligned *)(bytes + first) = value;
    return;
  }
  for (uint byte = 0; byte < sizeof(TYPE); byte++)
    if (first + byte >= 0 && first + byte < end) bytes[first + byte] = value >> 8 * byte;
}

// The result of a read, and the steps of a write, for a block of `rows` rows. The arguments name the block.
#define READ_ROW(element, ...) readRow(__VA_ARGS__, JOIN(ROW_, element))
#define WRITE_ROW(element, ...) writeRow(__VA_ARGS__, JOIN(ROW_, element), value.element)
#define READ_ROWS(rows, ...) (VECTOR(rows))(ELEMENTS(rows, READ_ROW, __VA_ARGS__))
#define WRITE_ROWS(rows, ...) ELEMENTS(rows, WRITE_ROW, __VA_ARGS__)
#define READ_ONE(rows, ...) readRow(__VA_ARGS__, 0)
#define WRITE_ONE(rows, ...) writeRow(__VA_ARGS__, 0, value)
// clang-format off
enum { ROW_s0, ROW_s1, ROW_s2, ROW_s3, ROW_s4, ROW_s5, ROW_s6, ROW_s7,
       ROW_s8, ROW_s9, ROW_sa, ROW_sb, ROW_sc, ROW_sd, ROW_se, ROW_sf };
// clang-format on

#define READER(suffix, rows) COLLECTIVE VECTOR(rows) intel_sub_group_block_read##suffix##rows
#define WRITER(suffix, rows) COLLECTIVE void intel_sub_group_block_write##suffix##rows

#define IN_BUFFER(space, suffix, rows, kind)                                                                           \
  READER(suffix, rows)(const space TYPE *block) { return READ_##kind(rows, block); }                                   \
  WRITER(suffix, rows)(space TYPE * block, VECTOR(rows) value) { WRITE_##kind(rows, block); }
#define IN_IMAGE(readable, writable, suffix, rows, kind)                                                               \
  READER(suffix, rows)(readable image2d_t image, int2 corner) {                                                        \
    return READ_##kind(rows, __weft_bits(image), corner);                                                              \
  }                                                                                                                    \
  WRITER(suffix, rows)(writable image2d_t image, int2 corner, VECTOR(rows) value) {                                    \
    WRITE_##kind(rows, __weft_bits(image), corner);                                                                    \
  }
#define BLOCK(...)                                                                                                     \
  IN_BUFFER(global, __VA_ARGS__)                                                                                       \
  IN_BUFFER(local, __VA_ARGS__)                                                                                        \
  IN_BUFFER(generic, __VA_ARGS__)                                                                                      \
  IN_IMAGE(read_only, write_only, __VA_ARGS__)                                                                         \
  IN_IMAGE(read_write, read_write, __VA_ARGS__)
#define BLOCKS_UP_TO_8(suffix) BLOCK(suffix, , ONE) BLOCK(suffix, 2, ROWS) BLOCK(suffix, 4, ROWS) BLOCK(suffix, 8, ROWS)

#if BITS(TYPE) == 8
BLOCKS_UP_TO_8(_uc)
BLOCK(_uc, 16, ROWS)
#elif BITS(TYPE) == 16
BLOCKS_UP_TO_8(_us)
BLOCK(_us, 16, ROWS)
#elif BITS(TYPE) == 32
BLOCKS_UP_TO_8()
BLOCKS_UP_TO_8(_ui)
#else
BLOCKS_UP_TO_8(_ul)
#endif
