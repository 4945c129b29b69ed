#include "compiler/vulkan/floats.h"

#include "compiler/common/angles.h"
#include "compiler/common/builtin_library.h"
#include "compiler/common/inline_calls.h"
#include "compiler/common/ir.h"
#include "compiler/common/math_options.h"
#include "compiler/vulkan/primitives.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace weftc {
namespace {

using Body = function_ref<Value *(IRBuilder<> &, ArrayRef<Value *>)>;

/// Gives the built-in's overload for `count` floats another body, if the module has it.
void redefine(Module &module, StringRef name, unsigned count, Body body) {
  Function *function = module.getFunction(("_Z" + Twine(name.size()) + name + std::string(count, 'f')).str());
  if (!function) return;
  function->deleteBody();
  IRBuilder<> builder(BasicBlock::Create(module.getContext(), "", function));
  builder.CreateRet(body(builder, to_vector_of<Value *>(make_pointer_range(function->args()))));
}

/// A shader's own division, which is only good for a divisor within 2^126.
Value *divideNatively(IRBuilder<> &builder, Value *dividend, Value *divisor) {
  return builder.CreateFDivFMF(dividend, divisor, [] {
    FastMathFlags flags;
    flags.setAllowReciprocal();
    return flags;
  }());
}

/// OpenCL's relaxed bounds for these are Vulkan's own, except that those of the exponentials are up to an ULP tighter.
void useInstructions(Module &module, bool isRelaxed, bool roundsCorrectly) {
  auto single = [&](const Twine &name, GLSLstd450 instruction) {
    redefine(module, name.str(), 1, [&](IRBuilder<> &builder, ArrayRef<Value *> x) {
      const bool reduces = !isRelaxed && (instruction == GLSLstd450Sin || instruction == GLSLstd450Cos);
      return createExtended(builder, instruction, reduces ? withinOneTurn(builder, x[0]) : x[0]);
    });
  };
  for (auto [name, instruction] : {std::pair{"sin", GLSLstd450Sin},
                                   {"cos", GLSLstd450Cos},
                                   {"exp", GLSLstd450Exp},
                                   {"exp2", GLSLstd450Exp2},
                                   {"log", GLSLstd450Log},
                                   {"log2", GLSLstd450Log2}}) {
    single(Twine("native_") + name, instruction);
    if (isRelaxed && !StringRef(name).starts_with("exp")) single(name, instruction);
  }
  single("native_sqrt", GLSLstd450Sqrt);
  single("rsqrt", GLSLstd450InverseSqrt);
  if (!roundsCorrectly)
    redefine(module, "sqrt", 1, [](IRBuilder<> &builder, ArrayRef<Value *> x) {
      return callLibrary(builder, "__weft_near_sqrt", x[0]->getType(), x);
    });
  redefine(module, "native_divide", 2,
           [](IRBuilder<> &builder, ArrayRef<Value *> x) { return divideNatively(builder, x[0], x[1]); });
  redefine(module, "native_recip", 1, [](IRBuilder<> &builder, ArrayRef<Value *> x) {
    return divideNatively(builder, ConstantFP::get(x[0]->getType(), 1), x[0]);
  });
  if (isRelaxed)
    redefine(module, "fma", 3,
             [](IRBuilder<> &builder, ArrayRef<Value *> x) { return createExtended(builder, GLSLstd450Fma, x); });
}

void linkAndAnswer(Module &module) {
  linkBuiltins(module);
  for (Function &function : module.getFunctionDefs()) {
    function.removeFnAttr(Attribute::NoInline);
    allowFlushing(function);
    lowerCalls(function, "__weft_has_fma", [](IRBuilder<> &builder, CallInst &) { return builder.getFalse(); });
    lowerCalls(function, "__weft_has_scale", [](IRBuilder<> &builder, CallInst &) { return builder.getFalse(); });
    lowerCalls(function, "__weft_rsqrt_estimate_bits",
               [](IRBuilder<> &builder, CallInst &) { return builder.getInt32(0); });
    lowerCalls(function, "__weft_rsqrt_estimate", [](IRBuilder<> &builder, CallInst &call) {
      return createExtended(builder, GLSLstd450InverseSqrt, call.getArgOperand(0));
    });
  }
}

Value *widenHalf(IRBuilder<> &builder, Value *half) {
  Value *bits = builder.CreateZExt(builder.CreateBitCast(half, builder.getInt16Ty()), builder.getInt32Ty());
  return callLibrary(builder, "__weft_from_half", builder.getFloatTy(), bits);
}

Value *narrowToHalf(IRBuilder<> &builder, Value *real) {
  Value *bits = callLibrary(builder, "__weft_to_half", builder.getInt32Ty(), real);
  return builder.CreateBitCast(builder.CreateTrunc(bits, builder.getInt16Ty()), builder.getHalfTy());
}

const char *roundingFor(Intrinsic::ID intrinsic) {
  switch (intrinsic) {
  case Intrinsic::floor: return "__weft_floor";
  case Intrinsic::ceil: return "__weft_ceil";
  case Intrinsic::trunc: return "__weft_trunc";
  case Intrinsic::rint:
  case Intrinsic::nearbyint:
  case Intrinsic::roundeven: return "__weft_rint";
  default: return nullptr;
  }
}

/// Null if the GPU's instruction will do.
Value *emulate(Instruction &step) {
  IRBuilder<> builder(&step);
  Type *type = step.getType();
  const bool isHalf = type->isHalfTy();
  if (isa<FPExtInst>(step) && step.getOperand(0)->getType()->isHalfTy())
    return builder.CreateFPExt(widenHalf(builder, step.getOperand(0)), type);
  if (isa<FPTruncInst>(step) && isHalf) return narrowToHalf(builder, step.getOperand(0));

  auto *call = dyn_cast<IntrinsicInst>(&step);
  const Intrinsic::ID intrinsic = call ? call->getIntrinsicID() : Intrinsic::not_intrinsic;
  if (const char *rounding = type->isDoubleTy() ? roundingFor(intrinsic) : nullptr)
    return callLibrary(builder, rounding, type, call->getArgOperand(0));
  const bool divides = step.getOpcode() == Instruction::FDiv && !step.hasAllowReciprocal();
  const char *name = intrinsic == Intrinsic::fma             ? isHalf ? "__weft_half_fma" : "__weft_exact_fma"
                     : intrinsic == Intrinsic::sqrt          ? "__weft_exact_sqrt"
                     : step.getOpcode() == Instruction::FRem ? "fmod"
                     : !divides                              ? nullptr
                     : step.hasMetadata(LLVMContext::MD_fpmath) && type->isFloatTy() ? "__weft_near_divide"
                                                                                     : "__weft_exact_divide";
  if (!name) return nullptr;
  auto operands = map_to_vector(call ? call->args() : step.operands(),
                                [&](Value *operand) { return isHalf ? widenHalf(builder, operand) : operand; });
  Value *result = callLibrary(builder, name, operands[0]->getType(), operands);
  return isHalf ? narrowToHalf(builder, result) : result;
}

} // namespace

void allowFlushing(Function &function) { function.addFnAttr("denormal-fp-math", "dynamic,dynamic"); }

void linkVulkanBuiltins(Module &module) {
  const bool isRelaxed = is_contained(commonMathOptions(module), relaxedMathOption);
  const bool roundsCorrectly =
      any_of(module, [](const Function &function) { return function.hasFnAttribute(correctRoundingOption); });
  linkBuiltins(module);
  useInstructions(module, isRelaxed, roundsCorrectly);
  linkAndAnswer(module);
}

void emulateFloatOperations(Function &entry, Optimizer &optimizer) {
  // Only `fmod` has operations that need a second round.
  for (int round = 0; round < 2; ++round) {
    for (Instruction *step : instructionsOf<Instruction>(entry))
      if (Value *emulated = emulate(*step)) replaceAndErase(*step, emulated);
    if (none_of(instructionsOf<CallInst>(entry), [](CallInst *call) {
          return call->getCalledFunction() && call->getCalledFunction()->getName().starts_with("_Z");
        }))
      return;
    linkAndAnswer(*entry.getParent());
    inlineCalls(entry, optimizer);
  }
}

} // namespace weftc
