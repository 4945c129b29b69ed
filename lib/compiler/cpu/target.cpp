#include "compiler/cpu/target.h"

#include "compiler/common/compile_error.h"
#include "compiler/common/ir.h"
#include "compiler/cpu/lower/packed_dot.h"
#include "compiler/simd/markers.h"
#include "compiler/simd/word_gather.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/SubtargetFeature.h>
#include <llvm/TargetParser/X86TargetParser.h>

#include <map>

using namespace llvm;

namespace weftc {
namespace {

constexpr StringRef rsqrtEstimate = "__weft_rsqrt_estimate";

std::unique_ptr<TargetMachine> createMachine(const std::string &name) {
  InitializeNativeTarget();
  InitializeNativeTargetAsmPrinter();
  if (!name.empty() && X86::parseArchX86(name, true) == X86::CK_None) throw CompileError("unknown CPU '" + name + "'");
  SubtargetFeatures features;
  if (name.empty())
    for (const auto &[feature, present] : sys::getHostCPUFeatures()) features.AddFeature(feature, present);
  // Its instructions have no VEX encoding, and legacy SSE among AVX code stalls on the upper halves of the registers.
  features.AddFeature("sse4a", false);
  // The vectoriser decides for itself where a gather instruction pays.
  features.AddFeature("fast-gather");

  Triple triple("x86_64-unknown-linux-gnu");
  std::string error;
  const Target *target = TargetRegistry::lookupTarget(triple, error);
  if (!target) throw InternalError(error);
  TargetOptions options;
  options.AllowFPOpFusion = FPOpFusion::Strict;
  // A short scalar loop is slower if it straddles two cache lines.
  options.LoopAlignment = 32;
  return std::unique_ptr<TargetMachine>(target->createTargetMachine(triple, name.empty() ? sys::getHostCPUName() : name,
                                                                    features.getString(), options, Reloc::PIC_));
}

Value *estimateRsqrt(IRBuilder<> &builder, Value *operand) {
  auto *type = dyn_cast<FixedVectorType>(operand->getType());
  unsigned lanes = type ? type->getNumElements() : 1, width = std::max(lanes, 4U);
  if (lanes > 16) {
    auto half = [&](unsigned first) {
      return estimateRsqrt(builder, builder.CreateShuffleVector(operand, createSequentialMask(first, lanes / 2, 0)));
    };
    return concatenateVectors(builder, {half(0), half(lanes / 2)});
  }
  Value *input = type ? builder.CreateShuffleVector(operand, createSequentialMask(0, lanes, width - lanes))
                      : builder.CreateVectorSplat(width, operand);
  Intrinsic::ID instruction = width == 16  ? Intrinsic::x86_avx512_rsqrt14_ps_512
                              : width == 8 ? Intrinsic::x86_avx512_rsqrt14_ps_256
                                           : Intrinsic::x86_avx512_rsqrt14_ps_128;
  Value *result =
      builder.CreateIntrinsic(instruction, {input, Constant::getNullValue(input->getType()),
                                            Constant::getAllOnesValue(builder.getIntNTy(std::max(width, 8U)))});
  return type ? builder.CreateShuffleVector(result, createSequentialMask(0, lanes, 0))
              : builder.CreateExtractElement(result, uint64_t{0});
}

Value *permuteWords(IRBuilder<> &builder, CallInst &call, bool hasAvx512) {
  Value *low = call.getArgOperand(0), *high = call.getArgOperand(1), *indices = call.getArgOperand(2);
  if (hasAvx512)
    return builder.CreateIntrinsic(lengthOf(low) == 16 ? Intrinsic::x86_avx512_vpermi2var_d_512
                                                       : Intrinsic::x86_avx512_vpermi2var_d_256,
                                   {low, indices, high});
  auto from = [&](Value *half) { return builder.CreateIntrinsic(Intrinsic::x86_avx2_permd, {half, indices}); };
  Value *fromLow = from(low), *fromHigh = from(high);
  return builder.CreateSelect(builder.CreateIsNeg(builder.CreateShl(indices, 28)), fromHigh, fromLow);
}

/// Of 0.0 and -0.0, LLVM's maxnum and minnum give either, as it suits the optimiser. OpenCL's give the first operand.
Value *chooseExtreme(IRBuilder<> &builder, CallInst &call) {
  Value *first = call.getArgOperand(0), *second = call.getArgOperand(1);
  Value *isBeaten = call.getIntrinsicID() == Intrinsic::maxnum ? builder.CreateFCmpOGT(second, first)
                                                               : builder.CreateFCmpOLT(second, first);
  Value *ordered = builder.CreateSelect(isBeaten, second, first);
  return builder.CreateSelect(builder.CreateFCmpUNO(first, first), second, ordered);
}

} // namespace

Cpu::Cpu(const std::string &name)
    : machine_(createMachine(name)), hasAvx512_(has("+avx512f,+avx512vl")),
      isMicrocoded_(!hasAvx512_ && machine_->getTargetCPU().starts_with("znver")) {
  if (isMicrocoded_) costs_.gatherLane = 1.6;
  if (machine_->getTargetCPU() == "znver5")
    costs_.vectorIntegerLatency = 2;
  else if (hasAvx512_)
    costs_.vector = 0.5;
}

const Cpu &Cpu::named(const std::string &name) {
  static std::map<std::string, Cpu> known;
  auto found = known.find(name);
  return (found != known.end() ? found : known.emplace(name, Cpu(name)).first)->second;
}

bool Cpu::has(StringRef features) const { return machine_->getMCSubtargetInfo()->checkFeatures(features); }

void Cpu::adopt(Module &module) const {
  module.setTargetTriple(machine_->getTargetTriple());
  module.setDataLayout(machine_->createDataLayout());
  if (Function *estimate = module.getFunction(rsqrtEstimate)) {
    estimate->addFnAttr(elementwiseAttribute);
    estimate->setNotConvergent();
    estimate->setSpeculatable();
  }
  if (has("+avx2")) usePackedDotPrimitive(module);
  bool fuses = has("+fma");
  for (Function &function : module) {
    if (function.isDeclaration()) continue;
    setAttributes(function);
    for (CallInst *call : instructionsOf<CallInst>(function)) {
      IRBuilder<> builder(call);
      StringRef name = call->getCalledOperand()->getName();
      if (name == "__weft_has_fma")
        replaceAndErase(*call, builder.getInt1(fuses));
      else if (name == "__weft_has_rsqrt_estimate")
        replaceAndErase(*call, builder.getInt1(hasAvx512_));
      else if (name == rsqrtEstimate)
        call->setNotConvergent();
      else if (is_contained({Intrinsic::maxnum, Intrinsic::minnum}, call->getIntrinsicID()))
        replaceAndErase(*call, chooseExtreme(builder, *call));
      else if (call->getIntrinsicID() == Intrinsic::fmuladd) {
        builder.setFastMathFlags(call->getFastMathFlags());
        Value *a = call->getArgOperand(0), *b = call->getArgOperand(1), *c = call->getArgOperand(2);
        bool native = fuses && !a->getType()->getScalarType()->isHalfTy();
        // The loop vectoriser knows a sum only in this form.
        if (native && call->hasAllowReassoc()) continue;
        replaceAndErase(*call, native ? builder.CreateFMA(a, b, c) : builder.CreateFAdd(builder.CreateFMul(a, b), c));
      }
    }
  }
}

void Cpu::lowerPrimitives(Function &function) const {
  for (CallInst *call : instructionsOf<CallInst>(function)) {
    IRBuilder<> builder(call);
    StringRef name = call->getCalledOperand()->getName();
    if (call->getIntrinsicID() == Intrinsic::fmuladd) {
      call->setCalledFunction(Intrinsic::getOrInsertDeclaration(function.getParent(), Intrinsic::fma, call->getType()));
    } else if (name.starts_with(permutePrimitive)) {
      replaceAndErase(*call, permuteWords(builder, *call, hasAvx512_));
    } else if (name.starts_with(packedDotPrimitive)) {
      replaceAndErase(*call, lowerPackedDot(builder, *call,
                                            has("+avx512vnni,+avx512vl") ? 16
                                            : has("+avxvnni")            ? 8
                                                                         : 0));
    } else if (name.starts_with(rsqrtEstimate)) {
      if (!hasAvx512_) throw InternalError("a built-in uses an estimate that this CPU lacks");
      replaceAndErase(*call, estimateRsqrt(builder, call->getArgOperand(0)));
    }
  }
}

void Cpu::forbidCoarseDivision(Function &function) const {
  if (!hasAvx512_) function.addFnAttr("reciprocal-estimates", "!div,!vec-div");
}

void Cpu::setAttributes(Function &function) {
  function.removeFnAttr("target-cpu");
  function.removeFnAttr("target-features");
  // Without these two, 512-bit vectors are split in half.
  function.addFnAttr("min-legal-vector-width", "512");
  function.addFnAttr("prefer-vector-width", "512");
  function.setDoesNotThrow();
}

void tolerateMisalignment(Function &function) {
  constexpr Align widestScalar = Align::Constant<8>();
  for (Instruction &access : instructions(function))
    if (isa<LoadInst, StoreInst>(access))
      setLoadStoreAlignment(&access, std::min(getLoadStoreAlignment(&access), widestScalar));
}

} // namespace weftc
