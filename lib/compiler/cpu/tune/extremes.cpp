#include "compiler/cpu/tune/extremes.h"

#include "compiler/common/ir.h"

#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace weftc {
namespace {

constexpr size_t maxSources = 64;

/// `isNan || isBeaten ? second : first`, where `isBeaten` is an ordered comparison of the two.
struct Extreme {
  Value *first, *second, *isNan, *isBeaten;
};

std::optional<Extreme> asExtreme(Value *value) {
  Extreme found{};
  Value *condition = nullptr;
  CmpPredicate order;
  if (!match(value, m_Select(m_Value(condition), m_Value(found.second), m_Value(found.first)))) return std::nullopt;
  auto isNan = m_Value(found.isNan, m_SpecificFCmp(FCmpInst::FCMP_UNO, m_Specific(found.first), m_AnyZeroFP()));
  auto isBeaten =
      m_Value(found.isBeaten, m_CombineOr(m_FCmp(order, m_Specific(found.first), m_Specific(found.second)),
                                          m_FCmp(order, m_Specific(found.second), m_Specific(found.first))));
  // The second form is what this pass leaves.
  const bool matches = match(condition, m_c_LogicalOr(isNan, isBeaten)) || match(condition, isBeaten);
  return matches && FCmpInst::isOrdered(order) ? std::optional(found) : std::nullopt;
}

bool mayBeNan(Value *value) {
  SmallSetVector<Value *, 8> sources;
  sources.insert(value);
  for (size_t next = 0; next < sources.size(); next++) {
    Value *source = sources[next];
    if (next == maxSources) return true;
    if (std::optional<Extreme> extreme = asExtreme(source))
      sources.insert(extreme->first);
    else if (auto *phi = dyn_cast<PHINode>(source))
      sources.insert_range(phi->incoming_values());
    else if (auto *select = dyn_cast<SelectInst>(source))
      sources.insert_range(drop_begin(select->operand_values()));
    else if (!match(source, m_NonNaN()))
      return true;
  }
  return false;
}

} // namespace

void simplifyExtremes(Function &function) {
  SmallVector<WeakTrackingVH> dead;
  for (SelectInst *select : instructionsOf<SelectInst>(function)) {
    const std::optional<Extreme> extreme = asExtreme(select);
    Value *either = select->getCondition();
    if (!extreme || either == extreme->isBeaten || !either->hasOneUse()) continue;
    if (mayBeNan(extreme->first)) {
      select->setFalseValue(IRBuilder<>(select).CreateSelect(extreme->isBeaten, extreme->second, extreme->first));
      select->setCondition(extreme->isNan);
    } else {
      select->setCondition(extreme->isBeaten);
    }
    dead.emplace_back(either);
  }
  RecursivelyDeleteTriviallyDeadInstructions(dead);
}

} // namespace weftc
