// 64-bit Arm, with NEON and perhaps SVE. Vectors have a fixed length in the IR, and LLVM maps them to SVE's registers.
#include "compiler/common/compile_error.h"
#include "compiler/common/ir.h"
#include "compiler/cpu/target/cpu.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsAArch64.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/TargetParser/AArch64TargetParser.h>

using namespace llvm;

namespace weftc {
namespace {

/// Of NEON's registers, and the unit in which SVE's are measured.
constexpr unsigned granuleBits = 128;

class ArmCpu final : public Cpu {
public:
  ArmCpu(StringRef model, StringRef features, unsigned scalableBits)
      : Cpu(Triple("aarch64-unknown-linux-gnu"), model, features), scalableBits_(has("+sve") ? scalableBits : 0) {
    const bool isWide = scalableBits_ == 256 || scalableBits_ == 512;
    description_ = {.vectors = {.bytes = (isWide ? scalableBits_ : granuleBits) / 8,
                                .registers = 32,
                                .masking = scalableBits_ ? VectorUnit::Masking::Native : VectorUnit::Masking::Emulated,
                                .permutedLanes = 4,
                                .interleaves = !isWide},
                    // Four units of 128 bits, as in a Neoverse V or an Apple core. Tiles for them suit two units too.
                    .costs = {.vector = isWide ? 0.5 : 0.25,
                              .shuffle = isWide ? 0.5 : 0.25,
                              .access = isWide ? 0.5 : 0.35,
                              .gatherLane = 0.9,
                              .scatterLane = 1.1,
                              .extractedLane = 0.9,
                              .atomic = 12,
                              .spill = 0.6,
                              .reload = 0.35,
                              .misprediction = 11,
                              .floatLatency = 3,
                              .loadLatency = 6,
                              .vectorIntegerLatency = 2,
                              .schedulerSize = 256},
                    .hasFma = true,
                    .hasHalfFma = has("+fullfp16"),
                    .hasBfloatDot = has("+bf16"),
                    .rsqrtEstimateBits = 8,
                    .ordersWeakly = true};
  }

private:
  void addAttributes(Function &function) const override {
    if (const unsigned granules = scalableBits_ / granuleBits)
      function.addFnAttr(Attribute::getWithVScaleRangeArgs(function.getContext(), granules, granules));
  }

  /// The NEON instruction, or for longer vectors that of SVE. Either is overloaded on the type of its first operand,
  /// which is also that of its result.
  static Value *call(Builder &builder, Intrinsic::ID neon, Intrinsic::ID sve, ArrayRef<Value *> operands) {
    Type *result = operands[0]->getType();
    if (result->getPrimitiveSizeInBits() == granuleBits) return builder.CreateIntrinsic(result, neon, operands);
    return callSve(builder, sve, result, map_to_vector(operands, [&](Value *one) { return scalable(builder, one); }));
  }

  static Value *scalable(Builder &builder, Value *fixed) {
    Type *element = fixed->getType()->getScalarType();
    Type *type = ScalableVectorType::get(element, granuleBits / element->getScalarSizeInBits());
    return builder.CreateInsertVector(type, PoisonValue::get(type), fixed, uint64_t{0});
  }

  /// The operands are scalable, and the result has a fixed length.
  static Value *callSve(Builder &builder, Intrinsic::ID instruction, Type *result, ArrayRef<Value *> operands) {
    return builder.CreateExtractVector(result, builder.CreateIntrinsic(operands[0]->getType(), instruction, operands),
                                       uint64_t{0});
  }

  Value *permuteWords(Builder &builder, Value *low, Value *high, Value *indices) const override {
    const unsigned lanes = lengthOf(low);
    Type *words = low->getType(), *byte = builder.getInt8Ty();
    indices = builder.CreateAnd(indices, 2 * lanes - 1);
    if (lanes == 4) {
      Value *places = builder.CreateAdd(builder.CreateMul(indices, ConstantInt::get(words, 0x04040404)),
                                        ConstantInt::get(words, 0x03020100));
      places = as(builder, byte, places);
      return builder.CreateBitCast(builder.CreateIntrinsic(places->getType(), Intrinsic::aarch64_neon_tbl2,
                                                           {as(builder, byte, low), as(builder, byte, high), places}),
                                   words);
    }
    auto from = [&](Value *half) {
      return call(builder, {}, Intrinsic::aarch64_sve_tbl, {half, builder.CreateAnd(indices, lanes - 1)});
    };
    Value *fromLow = from(low), *fromHigh = from(high);
    return builder.CreateSelect(builder.CreateICmpULT(indices, ConstantInt::get(words, lanes)), fromLow, fromHigh);
  }

  Value *estimateRsqrt(Builder &builder, Value *operand) const override {
    return call(builder, Intrinsic::aarch64_neon_frsqrte, Intrinsic::aarch64_sve_frsqrte_x, {operand});
  }

  Value *dotBytes(Builder &builder, const ByteProduct &product) const override {
    using namespace Intrinsic;
    auto [sum, a, b, isASigned, isBSigned] = product;
    if (isASigned && !isBSigned) std::swap(a, b), std::swap(isASigned, isBSigned);
    a = as(builder, builder.getInt8Ty(), a), b = as(builder, builder.getInt8Ty(), b);
    if (lengthOf(sum) == 4 && !has("+dotprod"))
      return builder.CreateAdd(sum, dotByShorts(builder, {sum, a, b, isASigned, isBSigned}));
    if (!isBSigned) return call(builder, aarch64_neon_udot, aarch64_sve_udot, {sum, a, b});
    if (!isASigned && has("+i8mm")) return call(builder, aarch64_neon_usdot, aarch64_sve_usdot, {sum, a, b});
    auto dot = [&](Value *start, Value *left) {
      return call(builder, aarch64_neon_sdot, aarch64_sve_sdot, {start, left, b});
    };
    if (isASigned) return dot(sum, a);
    // An unsigned byte is 128 more than the signed one with the other top bit.
    Value *least = ConstantInt::getSigned(a->getType(), -128);
    return builder.CreateSub(dot(sum, builder.CreateXor(a, least)), dot(Constant::getNullValue(sum->getType()), least));
  }

  /// For cores without a dot product. Each product of two bytes fits in 16 bits.
  static Value *dotByShorts(Builder &builder, const ByteProduct &product) {
    Type *words = product.sum->getType();
    auto pairs = [&](unsigned first) {
      auto half = [&](Value *bytes, bool isSigned) {
        return builder.CreateIntCast(builder.CreateShuffleVector(bytes, createSequentialMask(first, 8, 0)),
                                     FixedVectorType::get(builder.getInt16Ty(), 8), isSigned);
      };
      Value *left = half(product.a, product.isASigned);
      return builder.CreateIntrinsic(
          words, product.isBSigned ? Intrinsic::aarch64_neon_saddlp : Intrinsic::aarch64_neon_uaddlp,
          {builder.CreateMul(left, half(product.b, product.isBSigned))});
    };
    Value *low = pairs(0);
    return builder.CreateIntrinsic(words, Intrinsic::aarch64_neon_addp, {low, pairs(8)});
  }

  Value *dotBfloats(Builder &builder, Value *a, Value *b, Value *sum) const override {
    Type *bfloat = builder.getBFloatTy();
    if (lengthOf(sum) == 4)
      return call(builder, Intrinsic::aarch64_neon_bfdot, {}, {sum, as(builder, bfloat, a), as(builder, bfloat, b)});
    // LLVM would move a long fixed vector of `bfloat` through the stack, so the cast comes last.
    auto factors = [&](Value *words) {
      return builder.CreateBitCast(scalable(builder, words), ScalableVectorType::get(bfloat, granuleBits / 16));
    };
    return callSve(builder, Intrinsic::aarch64_sve_bfdot, sum->getType(),
                   {scalable(builder, sum), factors(a), factors(b)});
  }

  Value *multiplyMatrices(Builder &builder, StringRef types, ArrayRef<Value *> operands) const override {
    const bool areBfloats = types == "bf";
    if (!has(areBfloats ? "+bf16" : "+i8mm")) return nullptr;
    Type *element = areBfloats ? builder.getBFloatTy() : builder.getInt8Ty();
    return builder.CreateIntrinsic(operands[0]->getType(),
                                   areBfloats      ? Intrinsic::aarch64_neon_bfmmla
                                   : types == "ss" ? Intrinsic::aarch64_neon_smmla
                                                   : Intrinsic::aarch64_neon_ummla,
                                   {operands[0], as(builder, element, operands[1]), as(builder, element, operands[2])});
  }

  const unsigned scalableBits_; ///< Zero without SVE.
};

} // namespace

/// The name is a model and features, as in `generic+dotprod+sve`. `+vl256` gives the bits of SVE's registers.
std::unique_ptr<Cpu> describeArm(const std::string &name) {
  SmallVector<StringRef> words;
  StringRef(name).split(words, '+');
  const StringRef model = words.front();
  if (!AArch64::parseCpu(model)) return nullptr;
  LLVMInitializeAArch64TargetInfo(), LLVMInitializeAArch64Target(), LLVMInitializeAArch64TargetMC();
  LLVMInitializeAArch64AsmPrinter();

  unsigned bits = model == "a64fx" ? 512 : model == "neoverse-v1" ? 256 : granuleBits;
  std::string features = "+neon";
  for (StringRef word : drop_begin(words)) {
    const bool isLength = word.starts_with("vl") && !word.drop_front(2).getAsInteger(10, bits);
    if (isLength ? bits == 0 || bits % granuleBits || bits > 2048
                 : !AArch64::targetFeatureToExtension(("+" + word).str()))
      throw CompileError("unknown feature '" + word + "' in the CPU name '" + name + "'");
    if (!isLength) features += (",+" + word).str();
  }
  // LLVM takes only powers of two, and the vectoriser no more than 16 lanes.
  if (!isPowerOf2_32(bits) || bits > 512) features += ",-sve";
  return std::make_unique<ArmCpu>(model, features, bits);
}

} // namespace weftc
