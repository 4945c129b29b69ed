#include "compiler/cuda/denormals.h"

#include "compiler/common/ir.h"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;

namespace weftc {
namespace {

/// What cancels with such a constant, even an exact product, leaves zero or at least 2^-49 of it.
bool addsALargeConstant(Value *value) {
  using namespace PatternMatch;
  const APFloat *addend = nullptr;
  return match(value, m_CombineOr(m_c_FAdd(m_Value(), m_APFloat(addend)),
                                  m_Intrinsic<Intrinsic::fmuladd>(m_Value(), m_Value(), m_APFloat(addend)))) &&
         std::abs(addend->convertToFloat()) >= 0x1p-70F;
}

} // namespace

void skipDenormalScaling(Function &entry) {
  using namespace Intrinsic;
  for (IntrinsicInst *call : instructionsOf<IntrinsicInst>(entry))
    for (auto [keeping, flushing] : {std::pair{nvvm_rsqrt_approx_f, nvvm_rsqrt_approx_ftz_f},
                                     {nvvm_sqrt_approx_f, nvvm_sqrt_approx_ftz_f},
                                     {nvvm_lg2_approx_f, nvvm_lg2_approx_ftz_f}})
      if (call->getIntrinsicID() == keeping && addsALargeConstant(call->getArgOperand(0)))
        call->setCalledFunction(getOrInsertDeclaration(entry.getParent(), flushing));
}

} // namespace weftc
