#include "CL/core/built_in/gpu_tiling.h"

#include <bit>
#include <optional>

namespace weft {
namespace {

/// Additions to one running sum before it is carried. A GPU carries through memory, so it does that seldom.
constexpr uint64_t gpuPartDepth = 1024;

/// TF32 rounds each factor to 11 bits, which costs a product half of this. The rest is for the sums.
constexpr float tf32Error = 0x1p-9F;

/// With asynchronous copies, a slice is this deep, and there are as many stages as fit in this much local memory.
/// Every GPU that has such copies has that much, and an H200 has room for two groups of the largest kind.
constexpr uint64_t asyncDepthBytes = 128, asyncLocalBytes = 80 << 10, mostStages = 4;

/// The same for `wgmma`, whose slices have no padding. Carrying its sums after `gpuPartDepth` costs a fifth of the
/// time.
constexpr uint64_t warpgroupLocalBytes = 96 << 10, warpgroupPartDepth = 4096;

/// Rows and columns of a group's block: powers of two from `least` to `most`. A larger block loads less for each
/// product, but leaves fewer groups to fill the device.
std::pair<uint64_t, uint64_t> chooseGroupBlock(const Matrices &c, uint64_t least, uint64_t most,
                                               uint64_t computeUnits) {
  uint64_t rows = std::bit_ceil(std::clamp(c.rows.size, least, most)),
           columns = std::bit_ceil(std::clamp(c.columns.size, least, most));
  while (std::max(rows, columns) > std::max(least, most / 4) &&
         c.batch.size * divideUp(c.rows.size, rows) * divideUp(c.columns.size, columns) < computeUnits)
    (rows >= columns ? rows : columns) /= 2;
  return {rows, columns};
}

/// How an operand's slices are read. slices.cl has the terms.
struct Reading {
  Reading(Tensor::Axis batch, Tensor::Axis line, Tensor::Axis depth, uint64_t elementBytes)
      : isAlongDepth(depth.stride != 0 && (line.stride == 0 || depth.stride < line.stride)) {
    const auto [outer, inner] = isAlongDepth ? std::pair(line, depth) : std::pair(depth, line);
    for (uint64_t bytes : {4, 16})
      if (inner.stride == 1 && (batch.stride | outer.stride) * elementBytes % bytes == 0)
        run = std::max(run, bytes / elementBytes);
  }

  bool isAlongDepth;
  uint64_t run = 1;
};

/// How slices reach local memory.
class Staging {
public:
  Staging(const ProductShape &shape, const driver::Capabilities &device, Tiling::Kernel kernel)
      : kernel_(kernel), bytes_(elementType(shape.input).bits / 8),
        a_(shape.a.batch, shape.a.rows, shape.a.columns, bytes_),
        b_(shape.b.batch, shape.b.columns, shape.b.rows, bytes_),
        // An asynchronous copy converts nothing, and moves at least four bytes.
        isAsync_(device.offers(driver::tf32TensorCores) && (kernel != Tiling::Kernel::Gpu || bytes_ >= 4) &&
                 std::min(a_.run, b_.run) * bytes_ >= 4) {}

  bool isAsync() const { return isAsync_; }
  bool hasWidestCopies() const { return isAsync_ && std::min(a_.run, b_.run) * bytes_ == 16; }

  /// Adds what slices.cl needs to a tiling for slices that pass through registers.
  Tiling complete(Tiling tiling) const {
    tiling.kernel = kernel_;
    tiling.copiesAsynchronously = isAsync_;
    const bool usesWarpgroups = kernel_ == Tiling::Kernel::Warpgroups;
    uint64_t stages = 1;
    if (isAsync_) {
      tiling.blockDepth = asyncDepthBytes / bytes_;
      const uint64_t stageBytes = (tiling.blockRows + tiling.blockColumns) * asyncDepthBytes;
      // Padding adds up to a quarter.
      stages = std::min((usesWarpgroups ? warpgroupLocalBytes : asyncLocalBytes * 4 / 5) / stageBytes, mostStages);
      tiling.macros.insert(tiling.macros.end(), {{"RUN_A", a_.run}, {"RUN_B", b_.run}});
    }
    tiling.macros.insert(tiling.macros.end(), {{"USES_TENSOR_CORES", kernel_ == Tiling::Kernel::TensorCores},
                                               {"USES_WARPGROUPS", usesWarpgroups},
                                               {"STAGES", stages},
                                               {"ITEMS", tiling.items},
                                               {"BLOCK_ROWS", tiling.blockRows},
                                               {"BLOCK_COLUMNS", tiling.blockColumns},
                                               {"BLOCK_DEPTH", tiling.blockDepth},
                                               {"PART_DEPTH", usesWarpgroups ? warpgroupPartDepth : gpuPartDepth},
                                               {"ALONG_DEPTH_A", a_.isAlongDepth},
                                               {"ALONG_DEPTH_B", b_.isAlongDepth}});
    return tiling;
  }

private:
  const Tiling::Kernel kernel_;
  const uint64_t bytes_;
  const Reading a_, b_;
  const bool isAsync_;
};

Tiling tileForMultiplyAdds(const ProductShape &shape, const driver::Capabilities &device) {
  uint64_t side = 16;
  while (side > 1 && side * side > std::min<uint64_t>(device.maxGroupSize, device.maxGroupExtent[0])) side /= 2;
  // The sums take up to 64 registers, and one stage about half of the least local memory that a device may have.
  const auto [rows, columns] = chooseGroupBlock(shape.c, side, side * 32 / shape.sumBytes(), device.computeUnits);
  return Staging(shape, device, Tiling::Kernel::Gpu)
      .complete({.macros = {{"SIDE", side},
                            {"TILE_ROWS", rows / side},
                            {"TILE_COLUMNS", columns / side},
                            {"PADDING", 16 / shape.sumBytes()}},
                 .items = side * side,
                 .blockRows = rows,
                 .blockColumns = columns,
                 .blockDepth = side});
}

/// Nothing unless the device has them for the type, and the result fills a fragment.
std::optional<Tiling> tileForTensorCores(const ProductShape &shape, const driver::Capabilities &device) {
  constexpr uint64_t fragment = 16;
  bool isTf32 = shape.input == CL_TENSOR_DTYPE_FP32_EXP && shape.allowedError >= tf32Error;
  bool hasThem = (isTf32 && device.offers(driver::tf32TensorCores)) ||
                 (shape.input == CL_TENSOR_DTYPE_FP16_EXP && device.offers(driver::halfTensorCores)) ||
                 (shape.input == CL_TENSOR_DTYPE_BFLOAT16_EXP && device.offers(driver::bfloatTensorCores));
  if (!hasThem || std::min(shape.c.rows.size, shape.c.columns.size) < fragment) return std::nullopt;
  const Staging staging(shape, device, Tiling::Kernel::TensorCores);
  // Slices that pass through registers leave fewer of those for sums.
  const uint64_t warpRows = staging.isAsync() ? 2 : 4, warpColumns = 2;
  const auto [rows, columns] = chooseGroupBlock(shape.c, warpRows * fragment, 128, device.computeUnits);
  return staging.complete({.macros = {{"TILE_ROWS", rows / fragment / warpRows},
                                      {"TILE_COLUMNS", columns / fragment / warpColumns},
                                      {"PADDING", 8}},
                           .items = warpRows * warpColumns * 32,
                           .blockRows = rows,
                           .blockColumns = columns,
                           .blockDepth = 2 * fragment});
}

/// Nothing unless the device has them, the elements have 16 bits, and the result fills a warpgroup. With narrow copies
/// they would gain nothing.
std::optional<Tiling> tileForWarpgroups(const ProductShape &shape, const driver::Capabilities &device) {
  constexpr uint64_t warpgroupRows = 64, warpgroupItems = 128;
  const Staging staging(shape, device, Tiling::Kernel::Warpgroups);
  if (!device.offers(driver::warpgroupTensorCores) || elementType(shape.input).bits != 16 ||
      !staging.hasWidestCopies() || std::min(shape.c.rows.size, shape.c.columns.size) < warpgroupRows)
    return std::nullopt;
  const auto [rows, columns] = chooseGroupBlock(shape.c, warpgroupRows, 2 * warpgroupRows, device.computeUnits);
  return staging.complete({.macros = {{"TILE_ROWS", 1}, {"TILE_COLUMNS", 1}},
                           .items = rows / warpgroupRows * warpgroupItems,
                           .blockRows = rows,
                           .blockColumns = columns});
}

} // namespace

Tiling chooseGpuTiling(const ProductShape &shape, const driver::Capabilities &device) {
  if (std::optional<Tiling> tiling = tileForWarpgroups(shape, device)) return *tiling;
  return tileForTensorCores(shape, device).value_or(tileForMultiplyAdds(shape, device));
}

} // namespace weft
