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

int64_t divideUp(int64_t value, int64_t divisor) { return (value + divisor - 1) / divisor; }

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
  std::string value = fusion.evaluate(input, dtype);
  // The block is settled once the number of parts is.
  auto block = std::make_shared<Block>();
  auto [pointer, output] = fusion.access(block, dtype, layout);
  const std::vector<Fusion::Axis> &axes = fusion.arrange(0, dims);
  std::vector<size_t> kept, reduced;
  for (size_t axis = 0; axis < axes.size(); ++axis) (axes[axis].isReduced ? reduced : kept).push_back(axis);

  int64_t results = countOf(sizes), terms = countOf(input.layout.sizes) / results;
  int64_t inner = reduced.empty() ? 1 : axes[reduced[0]].size, outer = terms / inner, lanes = 1;
  if (!reduced.empty() && reduced[0] == 0 && inner >= minRun)
    lanes = std::min<int64_t>(inner >= 256 ? (device.isCpu ? 64 : 256) : 16, std::bit_floor(device.maxGroupSize));
  int64_t run = divideUp(terms, lanes), idle = divideUp(itemsPerUnit * device.computeUnits, results * lanes);
  int64_t parts = std::max({std::min(idle, run / minRun), divideUp(run, maxRun), int64_t{1}});
  int64_t outerParts = std::min(parts, outer), outerShare = divideUp(outer, outerParts);
  int64_t innerShare = divideUp(divideUp(inner, divideUp(parts, outerParts)), lanes) * lanes,
          innerParts = divideUp(inner, innerShare);
  parts = divideUp(outer, outerShare) * innerParts;

  std::string_view type = computeType(dtype);
  std::string function = fusion.addFunction(combine, dtype, std::array{dtype, dtype});
  size_t across = lanes > 1 || kept.empty() ? 0 : 1;
  std::string body = fusion.split("get_global_id(0)", std::span(kept).first(across));
  body += fusion.split("get_global_id(1)", std::span(kept).subspan(across));
  body += fmt::format("I part = get_global_id(2), lane = {};\n{} total = {};\n", lanes > 1 ? "get_local_id(0)" : "0",
                      type, fusion.scalar(neutral, dtype));
  std::string partsInside = fusion.number(innerParts);
  auto loop = [&](std::string_view variable, std::string_view part, int64_t share, int64_t end, int64_t step) {
    std::string length = fusion.number(share);
    body += fmt::format("for (I {0} = {1} * {2}, end = min({0} + {2}, {3}); {0} < end; {0} += {4}) {{\n", variable,
                        part, length, fusion.number(end), step);
  };
  loop("row", fmt::format("part / {}", partsInside), outerShare, outer, 1);
  if (!reduced.empty()) body += fusion.split("row", std::span(reduced).subspan(1));
  // All work-items make the same rounds, which is cheaper on a CPU than each leaving by itself.
  loop("start", fmt::format("part % {}", partsInside), innerShare, inner, lanes);
  if (!reduced.empty()) body += fmt::format("I d{} = start + lane;\n", reduced[0]);
  if (inner % lanes) body += "if (start + lane >= end) continue;\n";
  body += fusion.statements() + fmt::format("total = {}(total, {});\n}}\n}}\n", function, value);
  if (lanes > 1) {
    body += fmt::format("local {} totals[{}];\n", type, lanes);
    for (int64_t width = lanes / 2; width > 0; width /= 2)
      body += fmt::format("if (lane < {0} * 2) totals[lane] = total;\nbarrier(CLK_LOCAL_MEM_FENCE);\n"
                          "if (lane < {0}) total = {1}(total, totals[lane + {0}]);\n",
                          width, function);
    body += "if (lane != 0) return;\n";
  }
  std::string index = fusion.indexOf(output);
  body += store(pointer, fmt::format("{} + part * {}", index, fusion.number(results)), "total", dtype);

  View partial = allocateView(device, dtype, Layout::dense({parts, results}));
  fusion.replace(block, partial.storage->forReading());
  size_t width = across ? axes[kept[0]].size : 1;
  fusion.run(body, {width * lanes, results / width, static_cast<size_t>(parts)},
             lanes > 1 ? std::array<size_t, 3>{static_cast<size_t>(lanes), 1, 1} : std::array<size_t, 3>{});
  return {(parts == 1 ? partial : reduce(partial, {true, false}, dtype, combine, neutral)).storage, dtype, layout};
}

} // namespace weft::tensor::detail
