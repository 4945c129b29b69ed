#include "compiler/cpu/plan/schedule.h"

#include "compiler/simd/memory_access.h"

#include <llvm/ADT/IntEqClasses.h>
#include <llvm/IR/Instructions.h>

using namespace llvm;

namespace weftc {
namespace {

/// The search for conflicts is quadratic, and that for operands recursive.
constexpr size_t maxRunStores = 64, maxRunSteps = 4000;

/// A value with this many users is an input of their chains, and does not tie them together.
constexpr unsigned minSharers = 4;

bool isMovable(const Instruction &step) {
  if (isa<LoadInst, StoreInst>(step)) return !step.isVolatile() && !step.isAtomic();
  const auto *call = dyn_cast<CallInst>(&step);
  return !isa<PHINode, AllocaInst>(step) && !step.isTerminator() && !step.mayHaveSideEffects() &&
         !step.mayReadFromMemory() && !(call && call->isConvergent());
}

} // namespace

Scheduler::Run::Run(ArrayRef<Instruction *> steps) : steps(steps), operands(steps.size()), conflicts(steps.size()) {
  if (steps.size() == 1) return;
  DenseMap<const Value *, unsigned> positions;
  std::vector<MemoryAccess> accesses;
  for (auto [position, step] : enumerate(steps)) {
    for (const Value *operand : step->operand_values())
      if (auto found = positions.find(operand); found != positions.end()) operands[position].push_back(found->second);
    positions[step] = position;
    if (isa<LoadInst, StoreInst>(step) && !step->hasMetadata(LLVMContext::MD_invariant_load))
      accesses.emplace_back(*step);
  }
  for (const MemoryAccess &store : accesses) {
    if (!isa<StoreInst>(store.instruction)) continue;
    for (const MemoryAccess &other : accesses) {
      auto [earlier, later] = std::ranges::minmax({positions[store.instruction], positions[other.instruction]});
      if (earlier != later && store.conflictsWith(other)) conflicts[later].push_back(earlier);
    }
  }
}

/// Loads, scalars and what chains share are inputs, which are placed on demand. The other steps that are connected
/// through their operands form a chain.
class Scheduler::Batcher {
public:
  Batcher(const Run &run, RegistersFor registersFor)
      : run_(run), size_(run.steps.size()), isInput_(size_), isPlaced_(size_), chainOf_(size_) {
    for (unsigned position = 0; position < size_; position++) {
      const Instruction *step = run.steps[position];
      registers_.push_back(registersFor(step));
      bool followsInputs = all_of(run.operands[position], [&](unsigned operand) { return isInput_[operand]; });
      isInput_[position] =
          followsInputs && !isa<StoreInst>(step) &&
          (registers_.back() == 0 || isa<LoadInst, ExtractElementInst>(step) || step->hasNUsesOrMore(minSharers));
      for (unsigned operand : run.operands[position])
        if (!isInput_[operand]) chainOf_.join(position, operand);
    }
    chainOf_.compress();
  }

  void appendTo(Body &order, unsigned available) {
    SmallVector<unsigned> needs = registerNeeds(), batchOf;
    // The batches are about equally large, so that none is left with too few chains to hide their latency.
    uint64_t total = sum_of(needs), batches = divideCeil(total, available);
    for (uint64_t before = 0; unsigned need : needs) {
      batchOf.push_back(before * batches / std::max<uint64_t>(total, 1));
      before += need;
    }
    auto steps = to_vector(make_filter_range(seq(size_), [&](unsigned position) { return !isInput_[position]; }));
    std::ranges::sort(steps, {}, [&](unsigned position) {
      bool followsValue = isa<StoreInst>(run_.steps[position]) && !run_.operands[position].empty() &&
                          !isInput_[run_.operands[position].front()];
      return std::tuple(batchOf[chainOf_[position]], followsValue ? run_.operands[position].front() : position,
                        position);
    });
    for (unsigned position : steps) place(position, order);
    for (unsigned position = 0; position < size_; position++) place(position, order);
  }

private:
  /// For each chain, the most registers that its results fill at one time.
  SmallVector<unsigned> registerNeeds() const {
    SmallVector<unsigned> most(chainOf_.getNumClasses()), current(most);
    BitVector isLive(size_);
    auto keep = [&](unsigned position) {
      if (isInput_[position] || isLive[position]) return;
      isLive.set(position);
      unsigned chain = chainOf_[position];
      most[chain] = std::max(most[chain], current[chain] += registers_[position]);
    };
    for (unsigned position : reverse(seq(size_))) {
      keep(position);
      if (!isInput_[position]) current[chainOf_[position]] -= registers_[position];
      for_each(run_.operands[position], keep);
    }
    return most;
  }

  void place(unsigned position, Body &order) {
    if (isPlaced_[position]) return;
    isPlaced_.set(position);
    for (unsigned earlier : concat<const unsigned>(run_.conflicts[position], run_.operands[position]))
      place(earlier, order);
    order.push_back(run_.steps[position]);
  }

  const Run &run_;
  unsigned size_;
  SmallVector<unsigned> registers_;
  BitVector isInput_, isPlaced_;
  IntEqClasses chainOf_;
};

Scheduler::Scheduler(ArrayRef<Instruction *> body) {
  while (!body.empty()) {
    size_t length = 0, stores = 0;
    while (length < std::min(body.size(), maxRunSteps) && stores < maxRunStores && isMovable(*body[length]))
      stores += isa<StoreInst>(body[length++]);
    runs_.emplace_back(body.take_front(std::max<size_t>(length, 1)));
    body = body.drop_front(runs_.back().steps.size());
  }
}

Body Scheduler::order(RegistersFor registersFor, unsigned available) const {
  Body order;
  for (const Run &run : runs_) Batcher(run, registersFor).appendTo(order, available);
  return order;
}

} // namespace weftc
