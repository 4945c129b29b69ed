#include "compiler/simd/run_gather.h"

#include "compiler/common/buffer_facts.h"
#include "compiler/common/ir.h"

#include <llvm/IR/PatternMatch.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace weftc {
namespace {

/// Whether a quotient that varies is multiplied by a pitch. With a divisor below `lanes`, a vector has more than two
/// rows.
bool hasRowNumber(Value *index, const WideValues &values) {
  auto isArithmetic = [&](const Value *value) {
    return values.dependence(value) & OnX &&
           isa<BinaryOperator, CastInst, SelectInst, MinMaxIntrinsic, FreezeInst>(value);
  };
  auto isQuotient = [&](Value *value) {
    Value *divisor = nullptr;
    uint64_t length = 0;
    return isArithmetic(value) && PatternMatch::match(value, m_IDiv(m_Value(), m_Value(divisor))) &&
           !(values.dependence(divisor) & OnX) &&
           (!PatternMatch::match(divisor, m_ConstantInt(length)) || length >= values.tile.lanes);
  };
  return any_of(sourcesOf(index, isArithmetic), [&](Value *value) {
    return PatternMatch::match(value, m_CombineOr(m_Mul(m_Value(), m_Value()), m_Shl(m_Value(), m_Value()))) &&
           any_of(sourcesOf(value, isArithmetic), isQuotient);
  });
}

} // namespace

std::optional<RunGather> RunGather::match(Value *address, Type *element, WideValues &values) {
  auto *place = dyn_cast<GetElementPtrInst>(address);
  Value *index = nullptr;
  if (!place || place->getNumIndices() != 1 || values.dependence(place->getPointerOperand()) & OnX ||
      !PatternMatch::match(place->getOperand(1), m_ZExtOrSExt(m_Value(index))) || !index->getType()->isIntegerTy(32) ||
      !isInSmallObject(address) || !hasRowNumber(index, values))
    return std::nullopt;
  const DataLayout &layout = place->getDataLayout();
  if (layout.getTypeAllocSize(place->getSourceElementType()) != layout.getTypeStoreSize(element)) return std::nullopt;
  return RunGather(*place, index, element, values);
}

const RunGather::Starts &RunGather::starts(Instance instance) {
  Starts &known = starts_[{instance.column, instance.row}];
  if (known.all) return known;
  const unsigned lanes = values_.tile.lanes;
  known.all = builder_.CreateSub(builder_.CreateFreeze(values_.vector(index_, instance)),
                                 values_.sequence(index_->getType(), 0, 1));
  known.first = builder_.CreateExtractElement(known.all, uint64_t{0});
  known.last = builder_.CreateExtractElement(known.all, lanes - 1);
  known.isFirst = builder_.CreateICmpEQ(known.all, builder_.CreateVectorSplat(lanes, known.first));
  return known;
}

Value *RunGather::test(ArrayRef<Instance> instances) {
  SmallVector<Value *> fitting;
  for (Instance instance : instances) {
    const auto &[all, first, last, isFirst] = starts(instance);
    Value *lasts = builder_.CreateVectorSplat(values_.tile.lanes, last);
    fitting.push_back(builder_.CreateAnd({builder_.CreateOr(isFirst, builder_.CreateICmpEQ(all, lasts)),
                                          builder_.CreateICmpSLE(all, lasts),
                                          values_.active(instance, values_.dependence(&address_))}));
  }
  return builder_.CreateAndReduce(builder_.CreateAnd(fitting));
}

Value *RunGather::load(Instance instance) {
  auto run = [&](Value *start) {
    Value *address = builder_.CreateGEP(element_, values_.get(address_.getPointerOperand(), instance), start);
    return builder_.CreateAlignedLoad(values_.vectorType(element_), address, Align(1));
  };
  const Starts &known = starts(instance);
  Value *earlier = run(known.first);
  return builder_.CreateSelect(known.isFirst, earlier, run(known.last));
}

} // namespace weftc
