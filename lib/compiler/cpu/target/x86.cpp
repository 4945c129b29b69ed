// x86-64, with SSE, AVX2 or AVX-512.
#include "compiler/common/ir.h"
#include "compiler/cpu/target/cpu.h"

#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/SubtargetFeature.h>
#include <llvm/TargetParser/X86TargetParser.h>

using namespace llvm;

namespace weftc {
namespace {

class X86Cpu final : public Cpu {
public:
  X86Cpu(StringRef model, StringRef features) : Cpu(Triple("x86_64-unknown-linux-gnu"), model, features) {
    using enum VectorUnit::Masking;
    // Zen 1 to 3 take dozens of micro-operations for a gather or a masked store.
    const bool isMicrocoded = !hasAvx512_ && model.starts_with("znver");
    const unsigned bytes = hasAvx512_ ? 64 : has("+avx2") ? 32 : 16;
    description_ = {.vectors = {.bytes = bytes,
                                .registers = hasAvx512_ ? 32U : 16U,
                                .hasMaskRegisters = hasAvx512_,
                                .hasMemoryOperands = true,
                                .masking = isMicrocoded  ? SlowStores
                                           : has("+avx") ? Native
                                                         : Emulated,
                                .hasSlowGathers = isMicrocoded,
                                .permutedLanes = 8,
                                .shufflesInBlocks = !hasAvx512_ && has("+avx")},
                    .streamingFence = Intrinsic::x86_sse_sfence,
                    .hasFma = has("+fma"),
                    .hasBfloatDot = hasAvx512_ && has("+avx512bf16"),
                    .hasScale = hasAvx512_,
                    .rsqrtEstimateBits = hasAvx512_ ? 14U : 0};
    Costs &costs = description_.costs;
    if (isMicrocoded) costs.gatherLane = 1.6;
    if (model == "znver5")
      costs.vectorIntegerLatency = 2;
    else if (hasAvx512_)
      costs.vector = 0.5;
  }

private:
  static Intrinsic::ID byLanes(Value *words, std::array<Intrinsic::ID, 3> for4To16) {
    return for4To16.at(Log2_32(lengthOf(words) / 4));
  }

  void addAttributes(Function &function) const override {
    // Without these two, 512-bit vectors are split in half.
    function.addFnAttr("min-legal-vector-width", "512");
    function.addFnAttr("prefer-vector-width", "512");
    // Relaxed math lets LLVM divide by refining an estimate of the reciprocal. Before AVX-512 that estimate has 12
    // bits, which misses the 2.5 ULP that OpenCL still demands.
    if (!hasAvx512_) function.addFnAttr("reciprocal-estimates", "!div,!vec-div");
  }

  Value *permuteWords(Builder &builder, Value *low, Value *high, Value *indices) const override {
    if (hasAvx512_)
      return builder.CreateIntrinsic(lengthOf(low) == 16 ? Intrinsic::x86_avx512_vpermi2var_d_512
                                                         : Intrinsic::x86_avx512_vpermi2var_d_256,
                                     {low, indices, high});
    auto from = [&](Value *half) { return builder.CreateIntrinsic(Intrinsic::x86_avx2_permd, {half, indices}); };
    Value *fromLow = from(low), *fromHigh = from(high);
    return builder.CreateSelect(builder.CreateIsNeg(builder.CreateShl(indices, 28)), fromHigh, fromLow);
  }

  Value *estimateRsqrt(Builder &builder, Value *operand) const override {
    using namespace Intrinsic;
    return builder.CreateIntrinsic(
        byLanes(operand, {x86_avx512_rsqrt14_ps_128, x86_avx512_rsqrt14_ps_256, x86_avx512_rsqrt14_ps_512}),
        {operand, Constant::getNullValue(operand->getType()),
         Constant::getAllOnesValue(builder.getIntNTy(std::max(lengthOf(operand), 8U)))});
  }

  Value *scale(Builder &builder, Value *value, Value *exponent) const override {
    using namespace Intrinsic;
    constexpr unsigned currentRounding = 4;
    SmallVector<Value *> operands{value, exponent, value,
                                  Constant::getAllOnesValue(builder.getIntNTy(std::max(lengthOf(value), 8U)))};
    if (value->getType()->getPrimitiveSizeInBits() == 512) operands.push_back(builder.getInt32(currentRounding));
    return builder.CreateIntrinsic(value->getType()->getScalarType()->isFloatTy()
                                       ? byLanes(value, {x86_avx512_mask_scalef_ps_128, x86_avx512_mask_scalef_ps_256,
                                                         x86_avx512_mask_scalef_ps_512})
                                       : byLanes(value, {x86_avx512_mask_scalef_pd_256, x86_avx512_mask_scalef_pd_512}),
                                   operands);
  }

  Value *dotBytes(Builder &builder, const ByteProduct &product) const override {
    using namespace Intrinsic;
    const auto &[sum, a, b, isASigned, isBSigned] = product;
    if (isASigned != isBSigned && has(hasAvx512_ ? "+avx512vnni" : "+avxvnni")) {
      Type *byte = builder.getInt8Ty();
      return builder.CreateIntrinsic(
          byLanes(sum, {x86_avx512_vpdpbusd_128, x86_avx512_vpdpbusd_256, x86_avx512_vpdpbusd_512}),
          {sum, as(builder, byte, isASigned ? b : a), as(builder, byte, isASigned ? a : b)});
    }
    // The even or the odd bytes, each widened to the 16 bits that it lies in.
    auto asShorts = [&](Value *words, bool isSigned, bool areOdd) {
      Value *shorts = as(builder, builder.getInt16Ty(), words);
      if (!areOdd) shorts = builder.CreateShl(shorts, 8);
      return isSigned ? builder.CreateAShr(shorts, 8) : builder.CreateLShr(shorts, 8);
    };
    // LLVM makes VNNI's `vpdpwssd` of each of these with its addition.
    Value *total = sum;
    for (bool areOdd : {false, true})
      total = builder.CreateAdd(
          total, builder.CreateIntrinsic(byLanes(sum, {x86_sse2_pmadd_wd, x86_avx2_pmadd_wd, x86_avx512_pmaddw_d_512}),
                                         {asShorts(a, isASigned, areOdd), asShorts(b, isBSigned, areOdd)}));
    return total;
  }

  Value *dotBfloats(Builder &builder, Value *a, Value *b, Value *sum) const override {
    using namespace Intrinsic;
    return builder.CreateIntrinsic(
        byLanes(sum, {x86_avx512bf16_dpbf16ps_128, x86_avx512bf16_dpbf16ps_256, x86_avx512bf16_dpbf16ps_512}),
        {sum, as(builder, builder.getBFloatTy(), a), as(builder, builder.getBFloatTy(), b)});
  }

  const bool hasAvx512_ = has("+avx512f,+avx512vl,+avx512bw");
};

} // namespace

std::unique_ptr<Cpu> describeX86(const std::string &name) {
  if (!name.empty() && X86::parseArchX86(name, true) == X86::CK_None) return nullptr;
  LLVMInitializeX86TargetInfo(), LLVMInitializeX86Target(), LLVMInitializeX86TargetMC(), LLVMInitializeX86AsmPrinter();
  SubtargetFeatures features;
  if (name.empty())
    for (const auto &[feature, present] : sys::getHostCPUFeatures()) features.AddFeature(feature, present);
  // Its instructions have no VEX encoding, and legacy SSE among AVX code stalls on the upper halves of the registers.
  features.AddFeature("sse4a", false);
  // The vectoriser decides for itself where a gather instruction pays.
  features.AddFeature("fast-gather");
  return std::make_unique<X86Cpu>(name.empty() ? sys::getHostCPUName() : name, features.getString());
}

} // namespace weftc
