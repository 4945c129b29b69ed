#include "compiler/cpu/regions/shared_slots.h"

#include "compiler/common/ir.h"

#include <llvm/ADT/EquivalenceClasses.h>

using namespace llvm;

namespace weftc {
namespace {

/// The search for a free slot looks at this many, so that it stays linear.
constexpr size_t maxCandidates = 64;

struct SharedSlot {
  SmallVector<Instruction *, 2> values;
  SmallPtrSet<BasicBlock *, 4> barriers;

  uint64_t bytes() const { return values[0]->getDataLayout().getTypeAllocSize(slotType(*values[0])); }
};

/// Merges `slot` into one of `slots`, or adds it to them.
void place(SharedSlot slot, SmallVectorImpl<SharedSlot> &slots) {
  for (SharedSlot &other : MutableArrayRef(slots).take_back(maxCandidates)) {
    auto isTaken = [&](BasicBlock *barrier) { return other.barriers.contains(barrier); };
    if (other.bytes() != slot.bytes() || any_of(slot.barriers, isTaken)) continue;
    other.values.append(slot.values);
    return other.barriers.insert_range(slot.barriers);
  }
  slots.push_back(std::move(slot));
}

} // namespace

Type *slotType(const Value &value) {
  return value.getType()->isIntegerTy(1) ? Type::getInt32Ty(value.getContext()) : value.getType();
}

DenseMap<Instruction *, Instruction *> shareSlots(const CrossingValues &crossing) {
  DenseMap<Instruction *, Instruction *> owners;
  if (crossing.empty()) return owners;
  EquivalenceClasses<Value *> variables;
  for (PHINode *phi : instructionsOf<PHINode>(*crossing.front().first->getFunction()))
    for (Value *incoming : phi->incoming_values())
      if (isa<Instruction>(incoming)) variables.unionSets(phi, incoming);

  MapVector<Value *, SmallVector<SharedSlot, 1>> slotsOfVariable;
  for (const auto &[value, barriers] : crossing)
    place({{value}, {barriers.begin(), barriers.end()}}, slotsOfVariable[variables.getOrInsertLeaderValue(value)]);
  SmallVector<SharedSlot> slots;
  for (auto &own : make_second_range(slotsOfVariable))
    for (SharedSlot &slot : own) place(std::move(slot), slots);
  for (const SharedSlot &slot : slots)
    for (Instruction *value : slot.values) owners[value] = slot.values[0];
  return owners;
}

} // namespace weftc
