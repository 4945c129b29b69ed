#include "compiler/common/integer_division.h"

#include "compiler/common/ir.h"

#include <llvm/Analysis/ValueTracking.h>

using namespace llvm;

namespace weftc {
namespace {

SmallVector<BinaryOperator *> riskyDivisions(Function &function) {
  SmallVector<BinaryOperator *> found = instructionsOf<BinaryOperator>(function);
  erase_if(found, [](BinaryOperator *operation) {
    return !operation->isIntDivRem() || isSafeToSpeculativelyExecute(operation);
  });
  return found;
}

Value *atLeastOne(IRBuilder<> &builder, Value *divisor) {
  return builder.CreateBinaryIntrinsic(Intrinsic::umax, divisor, ConstantInt::get(divisor->getType(), 1));
}

} // namespace

void defineDivisionByZero(Function &function) {
  for (BinaryOperator *division : riskyDivisions(function)) {
    IRBuilder<> builder(division);
    division->setOperand(1, atLeastOne(builder, division->getOperand(1)));
  }
}

void guardDivisions(Function &function) {
  for (BinaryOperator *division : riskyDivisions(function)) {
    IRBuilder<> builder(division);
    Instruction::BinaryOps opcode = division->getOpcode();
    Value *dividend = division->getOperand(0), *divisor = builder.CreateFreeze(division->getOperand(1));
    if (opcode == Instruction::SDiv || opcode == Instruction::SRem) {
      // The least integer divided by -1 traps too, so both operands change sign.
      Value *isMinusOne = builder.CreateICmpEQ(divisor, Constant::getAllOnesValue(divisor->getType()));
      divisor = builder.CreateSelect(isMinusOne, ConstantInt::get(divisor->getType(), 1), divisor);
      if (opcode == Instruction::SDiv)
        dividend = builder.CreateSelect(isMinusOne, builder.CreateNeg(dividend), dividend);
    }
    replaceAndErase(*division, builder.CreateBinOp(opcode, dividend, atLeastOne(builder, divisor)));
  }
}

} // namespace weftc
