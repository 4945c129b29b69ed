#include "compiler/cpu/debug/report.h"

#include "compiler/common/debug_info.h"

#include <fmt/ranges.h>
#include <llvm/IR/DebugInfoMetadata.h>

#include <map>

using namespace llvm;

namespace weftc {
namespace {

const char *explain(Hindrance hindrance) {
  switch (hindrance) {
  case Hindrance::Gather: return "gather: neighbouring work-items read addresses that are far apart or not known";
  case Hindrance::Scatter: return "scatter: neighbouring work-items write addresses that are far apart or not known";
  case Hindrance::Atomic: return "atomic: it runs for one work-item at a time";
  case Hindrance::Print: return "printf: it runs for one work-item at a time";
  case Hindrance::Irregular: return "irregular: the operation has no vector form, and runs for one work-item at a time";
  case Hindrance::Division: return "division: there is no vector instruction for an integer divisor that varies";
  case Hindrance::Branch: return "branch: work-items may take different sides, which then run in turn";
  case Hindrance::Loop: return "loop: work-items may leave it at different times, and then their lanes idle";
  case Hindrance::Wait: return "wait: the loop polls memory, so a work-item that stays in it gives way to the others";
  }
  llvm_unreachable("each hindrance has a text");
}

std::string describe(const RegionCode &code) {
  Tile tile = code.tile;
  std::string text = fmt::format("width {}", tile.lanes);
  if (code.axis != 0) text += fmt::format(" along {}", "xyz"[code.axis]);
  if (code.pairsRows) text += " over two rows";
  if (code.hasVectorLoops) text += " with vectorised inner loops";
  const unsigned rows = tile.rows * (code.pairsRows ? 2 : 1);
  if (tile.items() > tile.lanes) text += fmt::format(" ({} x {} work-items at once)", tile.items() / rows, rows);
  return text;
}

} // namespace

void remarkOnControlFlow(Function &scalar, Remarks &remarks) {
  Divergence divergence(scalar);
  const BlockOrder &order = divergence.order();
  for (const Loop *loop : order.loops().getLoopsInPreorder())
    if (divergence.splits(order.tailOf(loop))) remarks.push_back({Hindrance::Loop, loop->getStartLoc()});
  for (BasicBlock &block : scalar) {
    const Loop *loop = order.loops().getLoopFor(&block);
    const DebugLoc &location = block.getTerminator()->getDebugLoc();
    if (location && location.getLine() && divergence.splits(order.indexOf(&block)) &&
        !(loop && loop->isLoopExiting(&block)))
      remarks.push_back({Hindrance::Branch, location});
  }
}

std::string writeReport(const DISubprogram *source, StringRef kernel, ArrayRef<RegionCode> regions,
                        ArrayRef<std::string> reasons) {
  std::vector<std::string> tiles;
  std::map<std::tuple<StringRef, unsigned, Hindrance>, std::string> places;
  for (const RegionCode &region : regions) {
    if (!is_contained(tiles, describe(region))) tiles.push_back(describe(region));
    for (const auto &[hindrance, location] : region.remarks)
      places[{location ? location->getFilename() : "", location ? location.getLine() : 0, hindrance}] =
          placeOf(location);
  }
  std::string start = source ? fmt::format("{}:{}: ", source->getFilename().str(), source->getLine()) : "";
  start += fmt::format("kernel '{}'", kernel.str());
  auto gathers =
      count(map_range(make_first_range(places), [](auto &key) { return get<Hindrance>(key); }), Hindrance::Gather);
  std::string report = fmt::format("{}: {}; lines with gathers: {}\n", start, fmt::join(tiles, " or "), gathers);
  if (regions.size() > 1)
    report += fmt::format("{} is split at its barriers into {} parts, which hand on values through memory\n", start,
                          regions.size());
  for (const std::string &reason : reasons) report += fmt::format("{} {}\n", start, reason);
  for (const auto &[key, place] : places) report += fmt::format("{}: {}\n", place, explain(get<Hindrance>(key)));
  return report;
}

} // namespace weftc
