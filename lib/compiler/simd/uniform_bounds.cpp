#include "compiler/simd/uniform_bounds.h"

#include "compiler/common/ir.h"
#include "compiler/simd/markers.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/KnownBits.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace weftc {
namespace {

constexpr unsigned maxDepth = 4;

KnownBits lowBits(Value *value, const Instruction &user, unsigned span) {
  return computeKnownBits(value, user.getDataLayout()).zextOrTrunc(Log2_32(span));
}

/// If `value` is the lane's number plus a multiple of `span`, builds that multiple in front of `user`.
Value *withoutLane(Value *value, Instruction &user, unsigned span, unsigned depth = 0) {
  if (markerOf(value) == Marker::Lane) return Constant::getNullValue(value->getType());
  if (depth == maxDepth) return nullptr;
  IRBuilder<> builder(&user);
  if (isa<ZExtInst, SExtInst>(value)) {
    Value *narrow = withoutLane(cast<CastInst>(value)->getOperand(0), user, span, depth + 1);
    return narrow ? builder.CreateIntCast(narrow, value->getType(), isa<SExtInst>(value)) : nullptr;
  }
  std::array<Value *, 2> terms{};
  if (!match(value, m_AddLike(m_Value(terms[0]), m_Value(terms[1])))) return nullptr;
  for (unsigned side : {0, 1})
    if (lowBits(terms[1 - side], user, span).isZero())
      if (Value *rest = withoutLane(terms[side], user, span, depth + 1))
        return builder.CreateAdd(rest, terms[1 - side]);
  return nullptr;
}

} // namespace

void unifyBounds(Function &tile, unsigned span) {
  for (ICmpInst *test : instructionsOf<ICmpInst>(tile)) {
    if (test->isEquality() || !test->getOperand(0)->getType()->isIntegerTy()) continue;
    for (unsigned side : {0, 1}) {
      ICmpInst::Predicate predicate = side == 0 ? test->getPredicate() : test->getSwappedPredicate();
      KnownBits bound = lowBits(test->getOperand(1 - side), *test, span);
      if (ICmpInst::isLT(predicate) || ICmpInst::isGE(predicate) ? !bound.isZero() : !bound.isAllOnes()) continue;
      if (Value *first = withoutLane(test->getOperand(side), *test, span)) test->setOperand(side, first);
    }
  }
}

} // namespace weftc
