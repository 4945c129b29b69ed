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

driver::Range singleItems(uint64_t groups) { return {.global = {groups, 1, 1}, .local = {1, 1, 1}}; }

/// Nothing unless the result is one row, and `b` can be read in whole vectors.
std::optional<Tiling> tileRow(const ProductShape &shape, const driver::Capabilities &device) {
  const uint64_t width = vectorBytesOf(device) / shape.sumBytes;
  const auto [batch, depth, columns] = shape.b;
  const bool byColumns = depth.stride == 1 && depth.size >= width;
  if (shape.c.rows.size != 1 || !(byColumns || (columns.stride == 1 && columns.size >= width))) return std::nullopt;
  const uint64_t streams = std::min(rowStreams, byColumns ? columns.size : depth.size);
  const bool isWorthSharing = double(depth.size) * double(columns.size) / double(width) > threadCost;
  const uint64_t parts = isWorthSharing ? divideUp(std::max(device.computeUnits, 1U), shape.c.batch.size) : 1;
  const uint64_t block = roundUp(evenPart(columns.size, std::min(divideUp(columns.size, parts), rowBlockColumns)),
                                 byColumns ? streams : width);
  return Tiling{
      Tiling::Kernel::Row,
      {{"WIDTH", width}, {"BY_COLUMNS", byColumns}, {"STREAMS", streams}, {"BLOCK_ROWS", 1}, {"BLOCK_COLUMNS", block}},
      singleItems(blockCount(shape.c, 1, block))};
}

Tiling tileForCpu(const ProductShape &shape, const driver::Capabilities &device) {
  const uint64_t vectorBytes = vectorBytesOf(device);
  const uint64_t width = vectorBytes / shape.sumBytes, registers = vectorBytes == 64 ? 32 : 16;
  const Tile matrix{shape.c.rows.size, divideUp(shape.c.columns.size, width)};
  const Tile tile = chooseTile(matrix, registers);
  const Tile block = chooseBlock(matrix, tile, {blockRows, blockRowBytes / vectorBytes}, shape, width,
                                 std::max(device.computeUnits, 1U));
  const uint64_t depth = roundUp(evenPart(shape.a.columns.size, blockDepth), width);
  const bool packsA = shape.widensInputs || shape.a.columns.stride > 1;
  return {Tiling::Kernel::Cpu,
          {{"WIDTH", width},
           {"TILE_ROWS", tile.rows},
           {"TILE_VECTORS", tile.vectors},
           {"BLOCK_ROWS", block.rows},
           {"BLOCK_COLUMNS", block.vectors * width},
           {"BLOCK_DEPTH", depth},
           {"STRIPE_ROWS", packsA ? std::min(roundUp(stripeRows, tile.rows), block.rows) : block.rows},
           {"PACKS_A", packsA}},
          singleItems(blockCount(shape.c, block.rows, block.vectors * width))};
}

Tiling tileForGpu(const ProductShape &shape, const driver::Capabilities &device) {
  uint64_t side = 16;
  while (side > 1 && side * side > std::min<uint64_t>(device.maxGroupSize, device.maxGroupExtent[0])) side /= 2;
  // A larger tile loads less for each product, but leaves fewer groups to fill the device.
  const uint64_t longest = 32 / shape.sumBytes;
  auto fit = [&](uint64_t size) { return std::min(std::bit_ceil(divideUp(size, side)), longest); };
  uint64_t rows = fit(shape.c.rows.size), columns = fit(shape.c.columns.size);
  while (rows * columns > 4 && blockCount(shape.c, rows * side, columns * side) < device.computeUnits)
    (rows >= columns ? rows : columns) /= 2;
  // Each matrix has at most 8.2 KiB in local memory.
  return {
      Tiling::Kernel::Gpu,
      {{"SIDE", side},
       {"TILE_ROWS", rows},
       {"TILE_COLUMNS", columns},
       {"BLOCK_ROWS", rows * side},
       {"BLOCK_COLUMNS", columns * side},
       {"BLOCK_DEPTH", side}},
      {.global = {blockCount(shape.c, rows * side, columns * side) * side * side, 1, 1}, .local = {side * side, 1, 1}}};
}

} // namespace

Tiling chooseTiling(const ProductShape &shape, const driver::Capabilities &device) {
  if (!(device.type & CL_DEVICE_TYPE_CPU)) return tileForGpu(shape, device);
  if (std::optional<Tiling> row = tileRow(shape, device)) return *row;
  return tileForCpu(shape, device);
}

} // namespace weft
