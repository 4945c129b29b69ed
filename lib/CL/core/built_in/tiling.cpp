#include "CL/core/built_in/tiling.h"

#include "CL/core/built_in/gpu_tiling.h"
#include "binary/language.h"

#include <array>
#include <bit>
#include <cmath>
#include <optional>
#include <span>

namespace weft {
namespace {

/// The rows of `a` that a tile reads, this deep, stay in the first-level cache while panels of `b` pass through it.
constexpr uint64_t blockDepth = 256;

/// With that depth, the packed block of `b` takes a quarter to a half of a second-level cache.
constexpr uint64_t blockRowBytes = 1024;

/// A block packs `b` for itself, which this many rows repay. It is a multiple of each tile's rows.
constexpr uint64_t blockRows = 504;

/// Rows of `a` that are packed at once, also such a multiple. If it is column-major, that reads whole cache lines.
constexpr uint64_t stripeRows = 48;

/// For a product of one row: runs of memory that the hardware can prefetch at once, and sums that fit the first-level
/// cache.
constexpr uint64_t rowStreams = 8, rowBlockColumns = 4096;

/// Additions to one running sum before it is carried, in the kernel that has no other reason to cut a sum.
constexpr uint64_t rowPartSteps = 256;

/// In such a batch of such matrices, a kernel that reads its sizes spends more on them than on the products.
constexpr uint64_t largeBatch = 1024, tinySide = 32;

/// What packing a vector of `b`, and fetching a vector's worth of `a`, cost in multiply-adds of vectors.
constexpr double packCost = 6, fetchCost = 4;

/// Multiply-adds of vectors that take as long as handing work to another thread.
constexpr double threadCost = 8000;

/// The largest of the fewest even parts of `length` that are at most `limit`.
uint64_t evenPart(uint64_t length, uint64_t limit) {
  return divideUp(length, divideUp(length, std::max<uint64_t>(limit, 1)));
}

/// Rows, and vectors in each.
struct Tile {
  uint64_t rows, vectors;
};

/// The tile of sums in registers that covers the matrix in the least time, counting the idle part of the last ones.
/// Each tile is a build, so there are few, and all matrices of more than `fewRows` choose alike.
Tile chooseTile(Tile matrix, uint64_t registers) {
  constexpr uint64_t fewRows = 4;
  // Beside the sums, the registers hold a row of `b` and elements of `a`. Each row of `a` takes a general register.
  constexpr std::array<Tile, 4> for32{{{6, 4}, {8, 3}, {8, 2}, {8, 1}}};
  constexpr std::array<Tile, 2> for16{{{6, 2}, {8, 1}}};
  const std::span<const Tile> tiles = registers == 32 ? std::span<const Tile>(for32) : for16;
  if (matrix.rows <= fewRows) return {fewRows, matrix.vectors == 1 ? 1 : tiles.front().vectors};
  return std::ranges::min(tiles, {}, [&](Tile tile) {
    auto [rows, vectors] = tile;
    double step = double(std::max(rows * vectors, rows + vectors)) + double(rows + 2 * vectors) / 4;
    return step / double(rows) * double(divideUp(matrix.vectors, vectors));
  });
}

/// The block of whole tiles, at most `limit`, with which the last thread ends soonest.
Tile chooseBlock(Tile matrix, Tile tile, Tile limit, const ProductShape &shape, uint64_t width, uint64_t threads) {
  const Tile tiles{divideUp(matrix.rows, tile.rows), divideUp(matrix.vectors, tile.vectors)};
  const Tile fewest{divideUp(tiles.rows, limit.rows / tile.rows),
                    divideUp(tiles.vectors, limit.vectors / tile.vectors)};
  Tile best = tile;
  double least = INFINITY;
  for (uint64_t down = fewest.rows; down < fewest.rows + threads; ++down)
    for (uint64_t across = fewest.vectors; across < fewest.vectors + threads; ++across) {
      Tile block{divideUp(tiles.rows, down) * tile.rows, divideUp(tiles.vectors, across) * tile.vectors};
      uint64_t blocks =
          shape.c.batch.size * divideUp(matrix.rows, block.rows) * divideUp(matrix.vectors, block.vectors);
      auto rows = double(block.rows), vectors = double(block.vectors);
      double each =
          (rows * vectors + packCost * vectors + fetchCost * rows / double(width)) * double(shape.a.columns.size);
      double cost = each * double(divideUp(blocks, threads)) + (blocks > 1 ? threadCost : 0);
      if (cost < least) least = cost, best = block;
    }
  return best;
}

uint64_t vectorBytesOf(const driver::Capabilities &device) {
  return std::bit_floor(std::clamp<uint64_t>(device.vectors.bytes, 16, 64));
}

/// The search for a block takes the square of this in steps.
uint64_t threadsOf(const driver::Capabilities &device) { return std::clamp(device.computeUnits, 1U, 512U); }

/// Nothing unless the result is one row, and `b` can be read in whole vectors.
std::optional<Tiling> tileRow(const ProductShape &shape, const driver::Capabilities &device) {
  const uint64_t width = vectorBytesOf(device) / shape.sumBytes();
  const auto [batch, depth, columns] = shape.b;
  const bool byColumns = depth.stride == 1 && depth.size >= width;
  const bool byRows = columns.stride == 1 && columns.size >= width;
  if (shape.c.rows.size != 1 || (!byColumns && !byRows)) return std::nullopt;
  const uint64_t streams = byColumns && columns.size < rowStreams ? 1 : rowStreams;
  const bool isWorthSharing = double(depth.size) * double(columns.size) / double(width) > threadCost;
  const uint64_t parts = isWorthSharing ? divideUp(threadsOf(device), shape.c.batch.size) : 1;
  const uint64_t block = roundUp(evenPart(columns.size, std::min(divideUp(columns.size, parts), rowBlockColumns)),
                                 byColumns ? streams : width);
  return Tiling{.kernel = Tiling::Kernel::Row,
                .macros = {{"WIDTH", width},
                           {"BY_COLUMNS", byColumns},
                           {"IS_A_DENSE", byColumns && shape.a.columns.stride == 1},
                           {"STREAMS", streams},
                           {"MAX_COLUMNS", rowBlockColumns}},
                .items = 1,
                .blockRows = 1,
                .blockColumns = block,
                .blockDepth = rowPartSteps * (byColumns ? width : streams)};
}

Tiling tileForCpu(const ProductShape &shape, const driver::Capabilities &device) {
  const uint64_t inputBits = elementType(shape.input).bits;
  const bool dotsBfloats = shape.input == CL_TENSOR_DTYPE_BFLOAT16_EXP && device.offers(bfloatDotExtension);
  const bool usesPairs =
      inputBits == 8 ? device.vectors.multipliesBytes : dotsBfloats && device.vectors.multipliesBfloats;
  // Only Weft's own compiler has the primitives.
  const bool hasPrimitives = device.vectors.registers != 0,
             usesWords = dotsBfloats || (inputBits == 8 && hasPrimitives);
  const uint64_t vectorBytes = usesPairs ? 16 : vectorBytesOf(device), perStep = usesWords ? 32 / inputBits : 1;
  const uint64_t width = vectorBytes / shape.sumBytes(), registers = vectorBytes == 64 ? 32 : device.vectors.registers;
  const Tile matrix{shape.c.rows.size, divideUp(shape.c.columns.size, width)};
  const Tile tile = chooseTile(matrix, registers), limit{blockRows, blockRowBytes / vectorBytes};
  const Tile block = chooseBlock(matrix, tile, limit, shape, width, threadsOf(device));
  const bool hasDenseRows = shape.a.columns.stride == 1 || shape.a.columns.size == 1;
  const bool packsA = inputBits < 32 || !hasDenseRows;
  return {.kernel = usesWords ? Tiling::Kernel::CpuWords : Tiling::Kernel::Cpu,
          .macros = {{"WIDTH", width},
                     {"TILE_ROWS", tile.rows},
                     {"TILE_VECTORS", tile.vectors},
                     {"MAX_ROWS", limit.rows},
                     {"MAX_VECTORS", limit.vectors},
                     {"MAX_DEPTH", blockDepth},
                     {"STRIPE_ROWS", stripeRows},
                     {"PACKS_A", packsA},
                     {"CAN_PREFETCH", hasPrimitives},
                     {"USES_PAIRS", usesPairs},
                     {"DOTS_BFLOATS", dotsBfloats},
                     {"IS_A_BY_COLUMNS", packsA && !usesWords && shape.a.rows.stride == 1},
                     {"TRANSPOSES_A", usesWords && !hasDenseRows && shape.a.rows.stride == 1}},
          .items = 1,
          .blockRows = block.rows,
          .blockColumns = block.vectors * width,
          .blockDepth = roundUp(evenPart(shape.a.columns.size, blockDepth * perStep), width * perStep),
          .gainsFromFixedShape = shape.c.batch.size >= largeBatch &&
                                 std::max({matrix.rows, shape.c.columns.size, shape.a.columns.size}) <= tinySide};
}

} // namespace

Tiling chooseTiling(const ProductShape &shape, const driver::Capabilities &device) {
  if (device.type & CL_DEVICE_TYPE_CPU) return tileRow(shape, device).value_or(tileForCpu(shape, device));
  return chooseGpuTiling(shape, device);
}

} // namespace weft
