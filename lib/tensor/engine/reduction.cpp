// If memory runs along a reduced axis, a work-group shares each result. Otherwise each work-item has its own. Long or
// few reductions are cut into parts, which a second launch combines. The order depends only on the shapes and the
// device.
#include "tensor/engine/fusion.h"

#include <bit>

namespace weft::tensor::detail {
namespace {

/// Terms that a work-item adds in a row: enough to be worth a work-item, and few enough to keep rounding errors small.
constexpr int64_t minRun = 32, maxRun = 2048;

/// Work-items for each compute unit that keep it busy.
constexpr int64_t itemsPerUnit = 1024;

/// A core fetches from memory faster along several streams than along one, if each spans many pages.
constexpr int64_t cpuStreams = 4, minStream = 1 << 14;

/// On a CPU, four vectors of floats. A wider group runs in several passes, each of which takes part of the memory that
/// was prefetched for it.
int64_t widestGroup(const DeviceState &device) { return device.isCpu ? 4 * device.vectorBytes / sizeof(float) : 256; }

} // namespace

View reduce(const View &input, const std::vector<bool> &dims, DType dtype, std::string_view combine, Scalar neutral) {
  EngineLock lock(engineMutex());
  DeviceState &device = input.storage->device();
  Shape sizes = input.layout.sizes;
  for (size_t dim = 0; dim < sizes.size(); ++dim)
    if (dims[dim]) sizes[dim] = 1;
  Layout layout = Layout::dense(sizes);
  if (countOf(input.layout.sizes) == 0) return defer(device, {"x", {{neutral, dtype}}, dtype, layout});

  Fusion fusion(*currentStream(device), input.layout.sizes);
  size_t value = fusion.evaluate(input, dtype), start = fusion.scalar(neutral, dtype);
  const std::vector<Fusion::Axis> &axes = fusion.arrange(layout, dims);
  std::vector<size_t> kept, reduced;
  for (size_t axis = 0; axis < axes.size(); ++axis) (axes[axis].isReduced ? reduced : kept).push_back(axis);

  int64_t results = countOf(sizes), terms = countOf(input.layout.sizes) / results;
  int64_t length = reduced.empty() ? 1 : axes[reduced[0]].size, outer = terms / length, lanes = 1;
  if (!reduced.empty() && reduced[0] == 0 && length >= minRun)
    lanes = std::min<int64_t>(length >= 256 ? widestGroup(device) : 16, std::bit_floor(device.maxGroupSize));
  int64_t streams = device.isCpu && lanes > 1 && length >= cpuStreams * minStream ? cpuStreams : 1;
  int64_t inner = divideUp(length, streams * lanes) * lanes;
  int64_t run = divideUp(terms, lanes), idle = divideUp(itemsPerUnit * device.computeUnits, results * lanes);
  int64_t parts = std::max({std::min(idle, run / minRun), divideUp(run, maxRun), int64_t{1}});
  int64_t outerParts = std::min(parts, outer), outerShare = divideUp(outer, outerParts);
  int64_t innerShare = divideUp(divideUp(inner, divideUp(parts, outerParts)), lanes) * lanes,
          innerParts = divideUp(inner, innerShare);
  parts = divideUp(outer, outerShare) * innerParts;

  Outline::Reduction reduction{std::string(combine), start, lanes, streams, inner * streams != length, std::move(kept),
                               std::move(reduced)};
  View partial = allocateView(device, dtype, Layout::dense({parts, results}));
  size_t width = reduction.across() ? axes[reduction.kept[0]].size : 1;
  fusion.runReduction(value, partial.storage->materialize(), std::move(reduction),
                      {results, innerParts, outerShare, outer, innerShare, inner},
                      {width * lanes, results / width, static_cast<size_t>(parts)});
  return {(parts == 1 ? partial : reduce(partial, {true, false}, dtype, combine, neutral)).storage, dtype, layout};
}

} // namespace weft::tensor::detail
