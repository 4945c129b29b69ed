#include "compiler/simd/narrow_addresses.h"

#include "compiler/common/buffer_facts.h"
#include "compiler/common/ir.h"

#include <llvm/IR/PatternMatch.h>

#include <numeric>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace weftc {
namespace {

constexpr unsigned maxIndexSteps = 48;

bool hasSmallOffset(const GetElementPtrInst &address) {
  return address.isInBounds() && address.getNumIndices() == 1 && isInSmallObject(&address);
}

Value *lowWord(IRBuilder<> &builder, Value *index) {
  if (!isa<SExtInst, ZExtInst>(index)) return builder.CreateSExtOrTrunc(index, builder.getInt32Ty());
  return builder.CreateIntCast(cast<CastInst>(index)->getOperand(0), builder.getInt32Ty(), isa<SExtInst>(index));
}

void addTerm(IRBuilder<> &builder, Value *&total, Value *index, int64_t factor) {
  total = builder.CreateAdd(builder.CreateMul(lowWord(builder, index), builder.getInt32(factor)), total);
}

/// What an induction variable of the loop gains in each round, if that is the same in all lanes.
Value *uniformStep(Value *value, const Loop &loop, const Divergence &divergence) {
  auto *phi = dyn_cast<PHINode>(value);
  Value *step = nullptr;
  return phi && phi->getParent() == loop.getHeader() &&
                 match(phi->getIncomingValueForBlock(loop.getLoopLatch()), m_c_Add(m_Specific(phi), m_Value(step))) &&
                 divergence[step] == Uniform && loop.isLoopInvariant(step)
             ? step
             : nullptr;
}

/// The sum as an invariant plus a drift. Null if the distances between lanes may change in the loop.
Value *driftingIndex(IRBuilder<> &builder, AddressSum sum, const Loop &loop, const Divergence &divergence) {
  if (any_of(sum.terms.keys(), [](Value *index) { return index->getType()->getIntegerBitWidth() < 32; }))
    return nullptr;
  auto changes = [&](const Value *index) { return divergence.variesInX(index) && !loop.isLoopInvariant(index); };
  sum.constant = 0;
  expandIndices(sum, changes);
  if (any_of(sum.terms.keys(), [&](Value *index) { return changes(index) && !uniformStep(index, loop, divergence); }))
    return nullptr;

  IRBuilder<> before(loop.getLoopPreheader()->getTerminator()), latch(loop.getLoopLatch()->getTerminator());
  Value *invariant = builder.getInt32(0), *drift = builder.getInt32(sum.constant), *step = invariant;
  for (auto [index, factor] : sum.terms) {
    if (changes(index)) {
      addTerm(before, invariant, cast<PHINode>(index)->getIncomingValueForBlock(loop.getLoopPreheader()), factor);
      addTerm(before, step, uniformStep(index, loop, divergence), factor);
    } else if (divergence.variesInX(index)) {
      addTerm(before, invariant, index, factor);
    } else {
      addTerm(builder, drift, index, factor);
    }
  }
  PHINode *moved = PHINode::Create(step->getType(), 2, "", loop.getHeader()->begin());
  moved->addIncoming(builder.getInt32(0), loop.getLoopPreheader());
  moved->addIncoming(latch.CreateAdd(moved, step), loop.getLoopLatch());
  return builder.CreateAdd(invariant, builder.CreateAdd(moved, drift));
}

} // namespace

void expandIndices(AddressSum &sum, function_ref<bool(const Value *)> isOpen) {
  auto pending = sum.terms.takeVector();
  for (unsigned steps = 0; !pending.empty(); steps++) {
    auto [value, size] = pending.pop_back_val();
    auto factor = static_cast<uint32_t>(size);
    Value *a = nullptr, *b = nullptr;
    Value *open = steps < maxIndexSteps && isOpen(value) ? value : PoisonValue::get(value->getType());
    uint64_t constant = 0;
    if (match(value, m_ConstantInt(constant)))
      sum.constant = static_cast<int32_t>(sum.constant + constant * factor);
    else if (match(open, m_CombineOr(m_ZExtOrSExt(m_Value(a)), m_Trunc(m_Value(a)))) &&
             a->getType()->getIntegerBitWidth() >= 32)
      pending.emplace_back(a, factor);
    else if (match(open, m_AddLike(m_Value(a), m_Value(b))))
      pending.append({{a, factor}, {b, factor}});
    else if (match(open, m_Sub(m_Value(a), m_Value(b))))
      pending.append({{a, factor}, {b, -factor}});
    else if (match(open, m_Mul(m_Value(a), m_ConstantInt(constant))))
      pending.emplace_back(a, constant * factor);
    else if (match(open, m_Shl(m_Value(a), m_ConstantInt(constant))) && constant < 32)
      pending.emplace_back(a, factor << constant);
    else
      sum.terms[value] = static_cast<int32_t>(sum.terms[value] + factor);
  }
}

AddressSum sumOfIndices(const Instruction &access) {
  AddressSum sum{access.getOperand(isa<StoreInst>(access) ? 1 : 0)};
  while (auto *step = dyn_cast<GEPOperator>(sum.start)) {
    SmallMapVector<Value *, APInt, 4> terms;
    APInt constant(64, 0);
    if (!step->collectOffset(access.getDataLayout(), 64, terms, constant)) break;
    for (auto &[index, size] : terms) sum.terms[index] += size.getSExtValue();
    sum.constant += constant.getSExtValue();
    sum.start = step->getPointerOperand();
  }
  return sum;
}

void narrowIndices(Function &function) {
  Divergence divergence(function);
  for (GetElementPtrInst *address : instructionsOf<GetElementPtrInst>(function)) {
    Value *index = address->getOperand(address->getNumIndices());
    if (!isa<ZExtInst>(index) || !divergence.variesInX(index) || !hasSmallOffset(*address)) continue;
    IRBuilder<> builder(address);
    if (cast<ZExtInst>(index)->getSrcTy()->isIntegerTy(32))
      address->setOperand(1, builder.CreateSExt(lowWord(builder, index), index->getType()));
  }
}

Value *unwrappedIndex(const GetElementPtrInst &address, Value *operand) {
  auto *extension = dyn_cast<SExtInst>(operand);
  return extension && extension->getSrcTy()->isIntegerTy(32) && hasSmallOffset(address) ? extension->getOperand(0)
                                                                                        : operand;
}

void narrowGather(Instruction &access, const Divergence &divergence) {
  Use &address = access.getOperandUse(isa<StoreInst>(access) ? 1 : 0);
  AddressSum sum = sumOfIndices(access);
  if (divergence.variesInX(sum.start) || !isInt<28>(sum.constant) || !isInSmallObject(address)) return;
  // Instructions scale an index by up to 8.
  int64_t scale = 8;
  for (int64_t size : make_second_range(sum.terms)) scale = std::gcd(scale, size);
  IRBuilder<> builder(&access);
  for (int64_t &size : make_second_range(sum.terms)) size /= scale;
  const Loop *loop = divergence.order().loops().getLoopFor(access.getParent());
  Value *total = loop ? driftingIndex(builder, sum, *loop, divergence) : nullptr;
  if (!total) {
    total = builder.getInt32(0);
    for (auto [index, size] : sum.terms) addTerm(builder, total, index, size);
  }
  address.set(builder.CreateGEP(builder.getIntNTy(scale * 8),
                                builder.CreatePtrAdd(sum.start, builder.getInt64(sum.constant)),
                                builder.CreateSExt(total, builder.getInt64Ty())));
}

} // namespace weftc
