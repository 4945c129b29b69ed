#include "compiler/cpu/regions/rematerialize.h"

#include "compiler/common/ir.h"
#include "compiler/simd/divergence.h"
#include "compiler/simd/markers.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace weftc {
namespace {

/// Of an expression, counted as a tree.
constexpr unsigned maxCost = 24;

class Rematerializer {
public:
  explicit Rematerializer(const Divergence &divergence) : divergence_(divergence) {}

  void run(const CrossingValues &crossing) {
    SmallVector<Use *> uses;
    for (Instruction *value : crossing.keys())
      if (cost(value) <= maxCost)
        for (Use &use : value->uses())
          if (pointOfUse(use)->getParent() != value->getParent()) uses.push_back(&use);
    // All copies are made before any use changes, so that they are copies of the code that was analysed.
    auto copies = map_to_vector(uses, [&](Use *use) { return copyInto(*pointOfUse(*use)->getParent(), use->get()); });
    for (auto [use, copy] : zip(uses, copies)) use->set(copy);
  }

private:
  /// Above `maxCost` for a value that cannot be computed again. Uniform operands are free: they are kept only once.
  unsigned cost(Instruction *value) {
    if (auto known = costs_.find(value); known != costs_.end()) return known->second;
    bool repeatable = isa<CastInst, CmpInst, GetElementPtrInst, SelectInst, BinaryOperator, MinMaxIntrinsic>(value) ||
                      value->hasMetadata(LLVMContext::MD_invariant_load) || markerOf(value) == Marker::Lane ||
                      markerOf(value) == Marker::SubGroup;
    if (value->isIntDivRem() && !isa<Constant>(value->getOperand(1))) repeatable = false;
    unsigned total = repeatable && !value->getType()->isVectorTy() ? divergence_[value] != Uniform : maxCost + 1;
    for (Value *operand : value->operand_values()) {
      auto *source = dyn_cast<Instruction>(operand);
      if (!source || total > maxCost) continue;
      if (divergence_[source] != Uniform)
        total += cost(source);
      else if (divergence_[value] == Uniform)
        total += cost(source) + 1;
    }
    return costs_[value] = total;
  }

  Value *copyInto(BasicBlock &block, Value *value) {
    auto *original = dyn_cast<Instruction>(value);
    if (!original || cost(original) > maxCost) return value;
    if (Value *known = copies_.lookup({&block, original})) return known;
    Instruction *start = starts_.try_emplace(&block, &*block.getFirstInsertionPt()).first->second;
    Instruction *copy = original->clone();
    for (Use &operand : copy->operands()) operand.set(copyInto(block, operand));
    copy->insertBefore(start->getIterator());
    return copies_[{&block, original}] = copy;
  }

  const Divergence &divergence_;
  DenseMap<Instruction *, unsigned> costs_;
  DenseMap<std::pair<BasicBlock *, Instruction *>, Value *> copies_;
  DenseMap<BasicBlock *, Instruction *> starts_;
};

} // namespace

void rematerialize(const CrossingValues &crossing, const Divergence &divergence) {
  Rematerializer(divergence).run(crossing);
}

} // namespace weftc
