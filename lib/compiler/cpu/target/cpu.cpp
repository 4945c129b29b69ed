#include "compiler/cpu/target/cpu.h"

#include "compiler/common/compile_error.h"
#include "compiler/common/ir.h"
#include "compiler/common/memory_scopes.h"
#include "compiler/cpu/lower/packed_dot.h"
#include "compiler/simd/markers.h"
#include "compiler/simd/word_gather.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>

#include <map>

using namespace llvm;

namespace weftc {
namespace {

constexpr StringRef rsqrtEstimate = "__weft_rsqrt_estimate", scalePrimitive = "__weft_scale_";

bool isElementwise(StringRef name) { return name == rsqrtEstimate || name.starts_with(scalePrimitive); }

/// Of 0.0 and -0.0, LLVM's maxnum and minnum give either, as it suits the optimiser. OpenCL's give the first operand.
Value *chooseExtreme(IRBuilder<> &builder, CallInst &call) {
  Value *first = call.getArgOperand(0), *second = call.getArgOperand(1);
  Value *isBeaten = call.getIntrinsicID() == Intrinsic::maxnum ? builder.CreateFCmpOGT(second, first)
                                                               : builder.CreateFCmpOLT(second, first);
  Value *ordered = builder.CreateSelect(isBeaten, second, first);
  return builder.CreateSelect(builder.CreateFCmpUNO(first, first), second, ordered);
}

/// Applies an element-wise instruction that takes from 4 to `most` lanes to scalars, or to vectors of any length.
Value *inRegisters(IRBuilder<> &builder, ArrayRef<Value *> operands, unsigned most,
                   function_ref<Value *(ArrayRef<Value *>)> instruction) {
  if (!operands[0]->getType()->isVectorTy())
    return builder.CreateExtractElement(
        instruction(map_to_vector(operands, [&](Value *one) { return builder.CreateVectorSplat(4, one); })),
        uint64_t{0});
  const unsigned lanes = lengthOf(operands[0]), width = std::clamp<unsigned>(PowerOf2Ceil(lanes), 4, most);
  SmallVector<Value *> pieces;
  for (unsigned first = 0; first < lanes; first += width) {
    const unsigned used = std::min(width, lanes - first);
    pieces.push_back(instruction(map_to_vector(operands, [&](Value *one) {
      return lanes == width ? one : builder.CreateShuffleVector(one, createSequentialMask(first, used, width - used));
    })));
  }
  Value *all = pieces.size() == 1 ? pieces[0] : concatenateVectors(builder, pieces);
  return lengthOf(all) == lanes ? all : builder.CreateShuffleVector(all, createSequentialMask(0, lanes, 0));
}

} // namespace

Cpu::Cpu(const Triple &triple, StringRef model, StringRef features) {
  std::string error;
  const Target *target = TargetRegistry::lookupTarget(triple, error);
  if (!target) throw InternalError(error);
  TargetOptions options;
  options.AllowFPOpFusion = FPOpFusion::Strict;
  // A short scalar loop is slower if it straddles two cache lines.
  options.LoopAlignment = 32;
  machine_.reset(target->createTargetMachine(triple, model, features, options, Reloc::PIC_));
}

const Cpu &Cpu::named(const std::string &name) {
  static std::map<std::string, std::unique_ptr<Cpu>> known;
  std::unique_ptr<Cpu> &cpu = known[name];
  if (!cpu) cpu = describeX86(name);
  if (!cpu) cpu = describeArm(name);
  if (!cpu) throw CompileError("unknown CPU '" + name + "'");
  return *cpu;
}

bool Cpu::has(StringRef features) const { return machine_->getMCSubtargetInfo()->checkFeatures(features); }

Value *Cpu::as(Builder &builder, Type *element, Value *words) {
  return builder.CreateBitCast(words,
                               FixedVectorType::get(element, lengthOf(words) * 32 / element->getScalarSizeInBits()));
}

void Cpu::adopt(Module &module) const {
  module.setTargetTriple(machine_->getTargetTriple());
  module.setDataLayout(machine_->createDataLayout());
  for (Function &primitive : module) {
    if (!isElementwise(primitive.getName())) continue;
    primitive.addFnAttr(elementwiseAttribute);
    primitive.setNotConvergent();
    primitive.setSpeculatable();
  }
  usePackedDotPrimitive(module);
  if (description_.hasBfloatDot) useBfloatDotPrimitive(module);
  if (description_.ordersWeakly) applyMemoryScopes(module);
  for (Function &function : module.getFunctionDefs()) {
    setAttributes(function);
    for (CallInst *call : instructionsOf<CallInst>(function)) {
      Builder builder(call);
      StringRef name = call->getCalledOperand()->getName();
      if (name == "__weft_has_fma")
        replaceAndErase(*call, builder.getInt1(description_.hasFma));
      else if (name == "__weft_rsqrt_estimate_bits")
        replaceAndErase(*call, builder.getInt32(description_.rsqrtEstimateBits));
      else if (name == "__weft_has_scale")
        replaceAndErase(*call, builder.getInt1(description_.hasScale));
      else if (isElementwise(name))
        call->setNotConvergent();
      else if (is_contained({Intrinsic::maxnum, Intrinsic::minnum}, call->getIntrinsicID()))
        replaceAndErase(*call, chooseExtreme(builder, *call));
      else if (call->getIntrinsicID() == Intrinsic::fmuladd) {
        builder.setFastMathFlags(call->getFastMathFlags());
        Value *a = call->getArgOperand(0), *b = call->getArgOperand(1), *c = call->getArgOperand(2);
        bool native = a->getType()->getScalarType()->isHalfTy() ? description_.hasHalfFma : description_.hasFma;
        // The loop vectoriser knows a sum only in this form.
        if (native && call->hasAllowReassoc()) continue;
        replaceAndErase(*call, native ? builder.CreateFMA(a, b, c) : builder.CreateFAdd(builder.CreateFMul(a, b), c));
      }
    }
  }
}

void Cpu::lowerPrimitives(Function &function) const {
  // One thread runs a whole work-group.
  for (FenceInst *fence : instructionsOf<FenceInst>(function))
    if (scopeOf(*fence) == MemoryScope::Group) fence->setSyncScopeID(SyncScope::SingleThread);

  for (CallInst *call : instructionsOf<CallInst>(function)) {
    Builder builder(call);
    StringRef name = call->getCalledOperand()->getName();
    const SmallVector<Value *> operands(call->args());
    if (call->getIntrinsicID() == Intrinsic::fmuladd) {
      call->setCalledFunction(Intrinsic::getOrInsertDeclaration(function.getParent(), Intrinsic::fma, call->getType()));
    } else if (name.starts_with(permutePrimitive)) {
      replaceAndErase(*call, permuteWords(builder, operands[0], operands[1], operands[2]));
    } else if (name.consume_front(packedDotPrimitive)) {
      lowerPackedDot(*call, name);
    } else if (name.starts_with(bfloatDotPrimitive)) {
      replaceAndErase(*call, inRegisters(builder, operands, vectors().lanes(), [&](ArrayRef<Value *> parts) {
        return dotBfloats(builder, parts[0], parts[1], parts[2]);
      }));
    } else if (name.consume_front(matrixPrimitive)) {
      Value *product = multiplyMatrices(builder, name, operands);
      if (!product) throw CompileError("this CPU has no instruction that multiplies such matrices");
      replaceAndErase(*call, product);
    } else if (name.starts_with(rsqrtEstimate)) {
      if (!description_.rsqrtEstimateBits) throw InternalError("a built-in uses an estimate that this CPU lacks");
      replaceAndErase(*call, inRegisters(builder, operands, vectors().lanes(),
                                         [&](ArrayRef<Value *> parts) { return estimateRsqrt(builder, parts[0]); }));
    } else if (name.starts_with(scalePrimitive)) {
      if (!description_.hasScale) throw InternalError("a built-in scales with an instruction that this CPU lacks");
      replaceAndErase(*call,
                      inRegisters(builder, operands, vectors().bytes * 8 / call->getType()->getScalarSizeInBits(),
                                  [&](ArrayRef<Value *> parts) { return scale(builder, parts[0], parts[1]); }));
    }
  }
}

/// The instructions also add, so an addition that follows becomes part of them.
void Cpu::lowerPackedDot(CallInst &call, StringRef signs) const {
  auto *addition = call.hasOneUse() ? dyn_cast<BinaryOperator>(call.user_back()) : nullptr;
  if (addition && (addition->getOpcode() != Instruction::Add || addition->getParent() != call.getParent()))
    addition = nullptr;
  Instruction &result = addition ? *addition : static_cast<Instruction &>(call);
  Value *sum =
      addition ? addition->getOperand(addition->getOperand(0) == &call) : Constant::getNullValue(call.getType());
  Builder builder(&result);
  replaceAndErase(result, inRegisters(builder, {sum, call.getArgOperand(0), call.getArgOperand(1)}, vectors().lanes(),
                                      [&](ArrayRef<Value *> parts) {
                                        return dotBytes(
                                            builder, {parts[0], parts[1], parts[2], signs[0] == 's', signs[1] == 's'});
                                      }));
  if (addition) call.eraseFromParent();
}

void Cpu::setAttributes(Function &function) const {
  function.removeFnAttr("target-cpu");
  function.removeFnAttr("target-features");
  function.setDoesNotThrow();
  addAttributes(function);
}

void tolerateMisalignment(Function &function) {
  constexpr Align widestScalar = Align::Constant<8>();
  for (Instruction &access : instructions(function))
    if (isa<LoadInst, StoreInst>(access))
      setLoadStoreAlignment(&access, std::min(getLoadStoreAlignment(&access), widestScalar));
}

} // namespace weftc
