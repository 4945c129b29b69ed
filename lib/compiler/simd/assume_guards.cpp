#include "compiler/simd/assume_guards.h"

#include "compiler/common/ir.h"
#include "compiler/simd/divergence.h"
#include "compiler/simd/markers.h"
#include "compiler/simd/normalize.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace weftc {
namespace {

/// The instructions that run only if `block` is branched to.
size_t weightBelow(BasicBlock *block, const Divergence &divergence) {
  if (!block->getSinglePredecessor()) return 0;
  SmallVector<BasicBlock *> blocks;
  divergence.order().dominators().getDescendants(block, blocks);
  size_t weight = 0;
  for (BasicBlock *below : blocks) weight += below->size() * (divergence.order().loops().getLoopDepth(below) * 8 + 1);
  return weight;
}

/// Whether the condition is a bound on the work-item's position, which whole tiles tend to be within.
bool isBound(Value *condition, bool expected, const Divergence &divergence) {
  if (auto *comparison = dyn_cast<ICmpInst>(condition))
    if (comparison->isEquality() && comparison->isTrueWhenEqual() == expected) return false;
  auto varies = [&](const Value *value) { return isa<Instruction>(value) && divergence[value] != Uniform; };
  return none_of(sourcesOf(condition, varies),
                 [&](Value *source) { return varies(source) && cast<Instruction>(source)->mayReadFromMemory(); });
}

/// Whether the condition compares the bare position in the group. Some lanes of each row are then meant to fail it.
bool cutsRows(Value *condition) {
  using namespace PatternMatch;
  Value *first = nullptr, *second = nullptr;
  if (match(condition, m_LogicalOp(m_Value(first), m_Value(second)))) return cutsRows(first) || cutsRows(second);
  auto isPosition = [](Value *side) {
    return match(side, m_AddLike(m_Value(), m_Value(side))) && markerOf(side) == Marker::Lane;
  };
  return isa<ICmpInst>(condition) && any_of(cast<ICmpInst>(condition)->operand_values(), isPosition);
}

/// The guards in order, each with the successor that work-items take when they pass it.
SmallVector<std::pair<BranchInst *, unsigned>> findGuards(Function &function, bool hasShortRows) {
  Divergence divergence(function);
  SmallVector<std::pair<BranchInst *, unsigned>> guards;
  for (BasicBlock *block = &function.front(); !block->hasNPredecessorsOrMore(2);) {
    auto *branch = dyn_cast<BranchInst>(block->getTerminator());
    if (!branch || any_of(*block, [](Instruction &instruction) { return instruction.mayHaveSideEffects(); })) break;
    unsigned side = 0;
    if (branch->isConditional()) {
      std::array weights{weightBelow(branch->getSuccessor(0), divergence),
                         weightBelow(branch->getSuccessor(1), divergence)};
      side = weights[1] > weights[0];
      if (weights[side] < 2 * weights[1 - side] || !isBound(branch->getCondition(), side == 0, divergence)) break;
      if (hasShortRows && cutsRows(branch->getCondition())) break;
      guards.emplace_back(branch, side);
    }
    block = branch->getSuccessor(side);
  }
  while (!guards.empty() && divergence[guards.back().first->getCondition()] == Uniform) guards.pop_back();
  return guards;
}

/// The conditions that all have the value `expected` exactly if `condition` has. A vote on a single bound is cheap.
void collectTerms(Value *condition, bool expected, SmallVectorImpl<Value *> &terms) {
  using namespace PatternMatch;
  Value *first = nullptr, *second = nullptr;
  if (expected ? !match(condition, m_LogicalAnd(m_Value(first), m_Value(second)))
               : !match(condition, m_LogicalOr(m_Value(first), m_Value(second))))
    return terms.push_back(condition);
  collectTerms(first, expected, terms);
  collectTerms(second, expected, terms);
}

} // namespace

bool assumeGuards(Function &function, bool hasShortRows) {
  auto guards = findGuards(function, hasShortRows);
  for (auto [branch, side] : guards) {
    BasicBlock *block = branch->getParent(), *refusal = BasicBlock::Create(function.getContext(), "refuse", &function);
    IRBuilder<> builder(branch);
    SmallVector<Value *> terms;
    collectTerms(branch->getCondition(), side == 0, terms);
    auto anyIs = [](IRBuilder<> &here, Value *term, bool value) -> Value * {
      Value *frozen = here.CreateFreeze(term);
      return createMarker(here, Marker::Any, value ? frozen : here.CreateNot(frozen));
    };
    Value *anyFails =
        builder.CreateOr(map_to_vector(terms, [&](Value *term) { return anyIs(builder, term, side != 0); }));
    // A tile that lies wholly beyond the bound takes the other way together.
    BasicBlock *test = BasicBlock::Create(function.getContext(), "", &function),
               *other = branch->getSuccessor(1 - side);
    IRBuilder<> tester(test);
    // Not term by term: a later one may overflow in the lanes that an earlier one excludes.
    tester.CreateCondBr(anyIs(tester, branch->getCondition(), side == 0), refusal, other);
    other->replacePhiUsesWith(block, test);
    IRBuilder<>(refusal).CreateRet(builder.getFalse());
    builder.CreateCondBr(anyFails, test, branch->getSuccessor(side));
    branch->eraseFromParent();
  }
  return !guards.empty();
}

} // namespace weftc
