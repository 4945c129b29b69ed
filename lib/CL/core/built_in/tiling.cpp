#include "CL/core/built_in/tiling.h"

#include <bit>
#include <cmath>
#include <optional>

namespace weft {
namespace {

/// The rows of `a` that a tile reads, this deep, stay in the first-level cache while panels of `b` pass through it.
constexpr uint64_t blockDepth = 256;

/// With that depth, the packed block of `b` takes a quarter to a half of a second-level cache.
constexpr uint64_t blockRowBytes = 1024;

/// A block packs `b` for itself, which this many rows repay.
constexpr uint64_t blockRows = 512;

/// Rows of `a` that are packed at once. If it is column-major, that reads whole cache lines.
constexpr uint64_t stripeRows = 48;

/// For a product of one row: runs of memory that the hardware can prefetch at once, and sums that fit the first-level
/// cache.
constexpr uint64_t rowStreams = 8, rowBlockColumns = 4096;

/// Multiply-adds that are in flight on a core with two units.
constexpr uint64_t multiplyAddsInFlight = 8;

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
Tile chooseTile(Tile matrix, uint64_t registers) {
  Tile best{1, 1};
  double least = INFINITY;
  for (uint64_t vectors = 1; vectors <= std::min(matrix.vectors, registers / 4); ++vectors)
    // Beside the sums, the registers hold a row of `b` and elements of `a`. More rows than 12 would thrash a cache set.
    for (uint64_t rows = 1; rows <= std::min<uint64_t>(matrix.rows, 12) && (rows + 1) * vectors + 2 <= registers;
         ++rows) {
      uint64_t loads = rows + vectors;
      double step = double(std::max({rows * vectors, loads, multiplyAddsInFlight})) + double(rows + 2 * vectors) / 4;
      double cost = step * double(divideUp(matrix.rows, rows)) * double(divideUp(matrix.vectors, vectors));
      if (cost < least) least = cost, best = {rows, vectors};
    }
  return best;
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

uint64_t blockCount(const Matrices &c, uint64_t rows, uint64_t columns) {
  return c.batch.size * divideUp(c.rows.size, rows) * divideUp(c.columns.size, columns);
}

uint64_t vectorBytesOf(const driver::Capabilities &device) {
  return std::bit_floor(std::clamp<uint64_t>(device.vectorBytes, 16, 64));
}

/// The search for a block takes the square of this in steps.
uint64_t threadsOf(const driver::Capabilities &device) { return std::clamp(device.computeUnits, 1U, 512U); }

driver::Range groupsOf(uint64_t items, uint64_t groups) {
  return {.global = {groups * items, 1, 1}, .local = {items, 1, 1}};
}

/// Nothing unless the result is one row, and `b` can be read in whole vectors.
std::optional<Tiling> tileRow(const ProductShape &shape, const driver::Capabilities &device) {
  const uint64_t width = vectorBytesOf(device) / shape.sumBytes();
  const auto [batch, depth, columns] = shape.b;
  const bool byColumns = depth.stride == 1 && depth.size >= width;
  const bool byRows = columns.stride == 1 && columns.size >= width;
  if (shape.c.rows.size != 1 || (!byColumns && !byRows)) return std::nullopt;
  const uint64_t streams = std::min(rowStreams, byColumns ? columns.size : depth.size);
  const bool isWorthSharing = double(depth.size) * double(columns.size) / double(width) > threadCost;
  const uint64_t parts = isWorthSharing ? divideUp(threadsOf(device), shape.c.batch.size) : 1;
  const uint64_t block = roundUp(evenPart(columns.size, std::min(divideUp(columns.size, parts), rowBlockColumns)),
                                 byColumns ? streams : width);
  return Tiling{
      Tiling::Kernel::Row,
      {{"WIDTH", width}, {"BY_COLUMNS", byColumns}, {"STREAMS", streams}, {"BLOCK_ROWS", 1}, {"BLOCK_COLUMNS", block}},
      groupsOf(1, blockCount(shape.c, 1, block))};
}

Tiling tileForCpu(const ProductShape &shape, const driver::Capabilities &device) {
  const uint64_t vectorBytes = vectorBytesOf(device);
  const uint64_t width = vectorBytes / shape.sumBytes(), registers = vectorBytes == 64 ? 32 : 16;
  const Tile matrix{shape.c.rows.size, divideUp(shape.c.columns.size, width)};
  const Tile tile = chooseTile(matrix, registers);
  const Tile block =
      chooseBlock(matrix, tile, {blockRows, blockRowBytes / vectorBytes}, shape, width, threadsOf(device));
  const uint64_t depth = roundUp(evenPart(shape.a.columns.size, blockDepth), width);
  const bool packsA = elementType(shape.input).bits < 32 || shape.a.columns.stride > 1;
  return {Tiling::Kernel::Cpu,
          {{"WIDTH", width},
           {"TILE_ROWS", tile.rows},
           {"TILE_VECTORS", tile.vectors},
           {"BLOCK_ROWS", block.rows},
           {"BLOCK_COLUMNS", block.vectors * width},
           {"BLOCK_DEPTH", depth},
           {"STRIPE_ROWS", packsA ? std::min(roundUp(stripeRows, tile.rows), block.rows) : block.rows},
           {"PACKS_A", packsA}},
          groupsOf(1, blockCount(shape.c, block.rows, block.vectors * width))};
}

/// Rows and columns of a group's block on a GPU: powers of two from `least` to `most`. A larger block loads less for
/// each product, but leaves fewer groups to fill the device.
std::pair<uint64_t, uint64_t> chooseGroupBlock(const Matrices &c, uint64_t least, uint64_t most,
                                               uint64_t computeUnits) {
  uint64_t rows = std::bit_ceil(std::clamp(c.rows.size, least, most)),
           columns = std::bit_ceil(std::clamp(c.columns.size, least, most));
  while (std::max(rows, columns) > std::max(least, most / 4) && blockCount(c, rows, columns) < computeUnits)
    (rows >= columns ? rows : columns) /= 2;
  return {rows, columns};
}

Tiling tileForGpu(const ProductShape &shape, const driver::Capabilities &device) {
  uint64_t side = 16;
  while (side > 1 && side * side > std::min<uint64_t>(device.maxGroupSize, device.maxGroupExtent[0])) side /= 2;
  // The sums take up to 64 registers, and the slices about half of the least local memory that a device may have.
  const auto [rows, columns] = chooseGroupBlock(shape.c, side, side * 32 / shape.sumBytes(), device.computeUnits);
  return {Tiling::Kernel::Gpu,
          {{"USES_TENSOR_CORES", false},
           {"ITEMS", side * side},
           {"SIDE", side},
           {"TILE_ROWS", rows / side},
           {"TILE_COLUMNS", columns / side},
           {"BLOCK_ROWS", rows},
           {"BLOCK_COLUMNS", columns},
           {"BLOCK_DEPTH", side},
           {"PADDING", 2}},
          groupsOf(side * side, blockCount(shape.c, rows, columns))};
}

/// Nothing unless the device has them for the type, and the result fills a fragment.
std::optional<Tiling> tileForTensorCores(const ProductShape &shape, const driver::Capabilities &device) {
  constexpr uint64_t fragment = 16, warpRows = 4, warpColumns = 2, items = warpRows * warpColumns * 32;
  bool hasThem = (shape.input == CL_TENSOR_DTYPE_FP16_EXP && device.offers(driver::halfTensorCores)) ||
                 (shape.input == CL_TENSOR_DTYPE_BFLOAT16_EXP && device.offers(driver::bfloatTensorCores));
  if (!hasThem || std::min(shape.c.rows.size, shape.c.columns.size) < fragment) return std::nullopt;
  const auto [rows, columns] = chooseGroupBlock(shape.c, warpRows * fragment, 128, device.computeUnits);
  return Tiling{Tiling::Kernel::TensorCores,
                {{"USES_TENSOR_CORES", true},
                 {"ITEMS", items},
                 {"TILE_ROWS", rows / fragment / warpRows},
                 {"TILE_COLUMNS", columns / fragment / warpColumns},
                 {"BLOCK_ROWS", rows},
                 {"BLOCK_COLUMNS", columns},
                 {"BLOCK_DEPTH", 2 * fragment},
                 {"PADDING", 8}},
                groupsOf(items, blockCount(shape.c, rows, columns))};
}

} // namespace

Tiling chooseTiling(const ProductShape &shape, const driver::Capabilities &device) {
  if (device.type & CL_DEVICE_TYPE_CPU) return tileRow(shape, device).value_or(tileForCpu(shape, device));
  return tileForTensorCores(shape, device).value_or(tileForGpu(shape, device));
}

} // namespace weft
