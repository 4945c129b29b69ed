#include "compiler/vulkan/denormals.h"

#include "compiler/common/ir.h"
#include "compiler/vulkan/atomics.h"
#include "compiler/vulkan/primitives.h"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace weftc {
namespace {

/// Beside such a constant, a denormal acts like zero in a sum or a comparison.
bool dwarfsDenormals(Value *value) {
  const auto *constant = dyn_cast<ConstantFP>(value);
  return constant && abs(constant->getValue()) > APFloat(0x1p-900);
}

Value *lift(IRBuilder<> &builder, Value *value, Value *other) {
  return callLibrary(builder, "__weft_denormal_lift", value->getType(), {value, other});
}

Value *compare(IRBuilder<> &builder, CmpInst::Predicate predicate, Value *x, Value *y) {
  Value *left = lift(builder, x, y);
  return builder.CreateFCmp(predicate, left, lift(builder, y, x));
}

Value *guardIntrinsic(IRBuilder<> &builder, IntrinsicInst &call) {
  Value *x = call.getArgOperand(0);
  switch (const Intrinsic::ID id = call.getIntrinsicID()) {
  case Intrinsic::floor:
  case Intrinsic::ceil: return builder.CreateUnaryIntrinsic(id, lift(builder, x, x));
  case Intrinsic::minnum:
  case Intrinsic::maxnum: {
    Value *y = call.getArgOperand(1);
    Value *isBeaten = compare(builder, id == Intrinsic::maxnum ? CmpInst::FCMP_OGT : CmpInst::FCMP_OLT, y, x);
    return builder.CreateSelect(builder.CreateOr(isBeaten, builder.CreateFCmpUNO(x, x)), y, x);
  }
  case Intrinsic::fmuladd:
    if (dwarfsDenormals(call.getArgOperand(2))) return nullptr;
    return callLibrary(builder, "__weft_denormal_step", x->getType(), to_vector_of<Value *>(call.args()));
  default: return nullptr;
  }
}

/// Null if the GPU's instruction will do.
Value *guard(Instruction &step) {
  IRBuilder<> builder(&step);
  if (auto *call = dyn_cast<IntrinsicInst>(&step)) return guardIntrinsic(builder, *call);
  if (!isa<BinaryOperator, FCmpInst>(step)) return nullptr;
  Value *x = step.getOperand(0), *y = step.getOperand(1);
  if (step.getOpcode() == Instruction::FMul)
    return callLibrary(builder, "__weft_denormal_multiply", x->getType(), {x, y});
  if (dwarfsDenormals(x) || dwarfsDenormals(y)) return nullptr;
  if (auto *test = dyn_cast<FCmpInst>(&step)) return compare(builder, test->getPredicate(), x, y);
  if (step.getOpcode() != Instruction::FAdd && step.getOpcode() != Instruction::FSub) return nullptr;
  return callLibrary(builder, "__weft_denormal_add", x->getType(),
                     {x, step.getOpcode() == Instruction::FAdd ? y : builder.CreateFNeg(y)});
}

bool needsFlushedArguments(const Function &builtin) {
  static constexpr std::array names{"cbrt",      "fmax",   "fmin",   "fmod",   "lgamma", "lgamma_r", "log",
                                    "log10",     "log2",   "maxmag", "minmag", "pow",    "pown",     "powr",
                                    "remainder", "remquo", "rootn",  "sqrt",   "tgamma"};
  StringRef name = builtin.getName();
  size_t length = 0;
  if (!builtin.isDeclaration() || !name.consume_front("_Z") || name.consumeInteger(10, length)) return false;
  name = name.take_front(length);
  name.consume_front("half_");
  return is_contained(names, name);
}

Value *flushed(IRBuilder<> &builder, Value *real) {
  Type *word = real->getType()->getWithNewType(builder.getInt32Ty());
  Value *bits = builder.CreateBitCast(real, word);
  Value *isTiny = builder.CreateIsNull(builder.CreateAnd(bits, 0x7F800000));
  return builder.CreateBitCast(builder.CreateSelect(isTiny, builder.CreateAnd(bits, 0x80000000), bits),
                               real->getType());
}

} // namespace

void flushFloatArguments(Module &module) {
  for (Function &function : module)
    for (CallInst *call : instructionsOf<CallInst>(function)) {
      if (!call->getCalledFunction() || !needsFlushedArguments(*call->getCalledFunction())) continue;
      IRBuilder<> builder(call);
      for (Use &argument : call->args())
        if (argument->getType()->getScalarType()->isFloatTy()) argument = flushed(builder, argument);
    }
}

void splitDoubleMultiplyAdds(Module &module) {
  for (Function &function : module)
    for (IntrinsicInst *call : instructionsOf<IntrinsicInst>(function)) {
      if (call->getIntrinsicID() != Intrinsic::fmuladd || !call->getType()->getScalarType()->isDoubleTy()) continue;
      IRBuilder<> builder(call);
      replaceAndErase(*call, builder.CreateFAdd(builder.CreateFMul(call->getArgOperand(0), call->getArgOperand(1)),
                                                call->getArgOperand(2)));
    }
}

void keepDenormalDoubles(Function &entry) {
  expandDoubleUpdates(entry);
  for (Instruction *step : instructionsOf<Instruction>(entry))
    if (step->getNumOperands() > 0 && step->getOperand(0)->getType()->isDoubleTy())
      if (Value *guarded = guard(*step)) replaceAndErase(*step, guarded);
}

} // namespace weftc
