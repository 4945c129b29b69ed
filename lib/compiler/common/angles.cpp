#include "compiler/common/angles.h"

#include <numbers>

using namespace llvm;

namespace weftc {

Value *withinOneTurn(IRBuilderBase &builder, Value *angle) {
  // Adding the shifter rounds to an integer. The high part has few bits, so its product is exact even if not fused.
  constexpr double turn = 2 * std::numbers::pi, turnHigh = 6.28125, shifter = 0x1.8p23;
  auto real = [&](double value) { return ConstantFP::get(angle->getType(), static_cast<float>(value)); };
  auto multiplyAdd = [&](Value *x, double factor, Value *addend) {
    return builder.CreateIntrinsic(angle->getType(), Intrinsic::fmuladd, {x, real(factor), addend});
  };
  Value *turns = builder.CreateFSub(multiplyAdd(angle, 1 / turn, real(shifter)), real(shifter));
  return multiplyAdd(turns, turnHigh - turn, multiplyAdd(turns, -turnHigh, angle));
}

} // namespace weftc
