#include "compiler/cpu/plan/spills.h"

#include <llvm/IR/Instructions.h>

using namespace llvm;

namespace weftc {
namespace {

/// A value, of whose registers any number may be spilled.
struct Range {
  unsigned size = 0, resident = 0;
  unsigned saved = 0;              ///< These need no store when they are spilled.
  SmallVector<unsigned, 2> uses{}; ///< Positions in the body. The next is the last.
};

} // namespace

SpillCount countSpills(const Body &body, const LoopInfo &loops, unsigned available, RegistersFor registersFor,
                       bool countsInvariants) {
  auto isCarried = [&](const Instruction *step) { return isa<PHINode>(step) && loops.isLoopHeader(step->getParent()); };
  DenseMap<const Value *, Range> ranges;
  for (const Instruction *step : body)
    if (unsigned size = registersFor(step)) ranges[step] = {.size = size, .saved = isCarried(step) ? size : 0};
  SmallVector<const Value *> invariants;
  for (const Instruction *step : body)
    for (const Value *operand : step->operand_values())
      if (unsigned size = countsInvariants && !isa<PHINode>(step) ? registersFor(operand) : 0;
          size &&
          ranges.try_emplace(operand, Range{.size = size, .saved = size, .uses = {unsigned(body.size())}}).second)
        invariants.push_back(operand);
  auto forOperands = [&](const Instruction *step, auto visit) {
    for (const Value *operand : step->operand_values())
      if (auto found = ranges.find(operand); found != ranges.end()) visit(found->second);
  };
  for (const Instruction *step : body)
    if (isCarried(step)) forOperands(step, [&](Range &range) { range.uses.push_back(body.size()); });
  for (size_t position = body.size(); position-- > 0;)
    if (!isCarried(body[position])) forOperands(body[position], [&](Range &range) { range.uses.push_back(position); });

  SpillCount count;
  SmallVector<Range *> live;
  unsigned used = 0;
  auto bringIn = [&](Range &range) {
    if (range.resident == 0) live.push_back(&range);
    used += range.size - range.resident;
    return range.size - std::exchange(range.resident, range.size);
  };
  for (const Value *invariant : invariants) bringIn(ranges[invariant]);
  for (const Instruction *step : body) {
    if (!isCarried(step))
      forOperands(step, [&](Range &range) {
        count.loads += bringIn(range);
        range.uses.pop_back();
      });
    if (auto found = ranges.find(step); found != ranges.end()) bringIn(found->second);
    for (Range *range : live)
      if (range->uses.empty()) used -= std::exchange(range->resident, 0);
    erase_if(live, [](Range *range) { return range->resident == 0; });
    while (used > available) {
      auto *last = std::ranges::max_element(live, {}, [](Range *range) { return range->uses.back(); });
      Range &victim = **last;
      unsigned spilled = std::min(victim.resident, used - available);
      victim.resident -= spilled, used -= spilled;
      unsigned saved = std::max(victim.saved, victim.size - victim.resident);
      count.stores += saved - std::exchange(victim.saved, saved);
      if (victim.resident == 0) live.erase(last);
    }
  }
  return count;
}

} // namespace weftc
