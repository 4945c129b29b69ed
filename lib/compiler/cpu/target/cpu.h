#pragma once

#include "compiler/simd/vector_unit.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/Target/TargetMachine.h>

namespace weftc {

/// The CPU that code is made for. The cost model and the passes read its description, and name no instruction set.
/// The other files of this folder fill that in, and lower the primitives, each for one instruction set.
class Cpu {
public:
  /// In cycles. Unless named a latency, each is the time between two such operations that do not depend on each other.
  /// The defaults are those of a typical core of the last ten years.
  struct Costs {
    double scalar = 0.25, vector = 0.33, shuffle = 0.5;
    double access = 0.6; ///< A load or a store of up to one vector.
    double gatherLane = 1.1, scatterLane = 1.6;
    double extractedLane = 1.1;                ///< Doing something for one lane of a vector by itself.
    double atomic = 18;                        ///< A locked update that nobody contends.
    double division = 4, divisionLatency = 12; ///< Of floating-point numbers, and a square root.
    double spill = 1, reload = 0.4;
    double cacheLine = 4; ///< Fetching one from beyond the first level.
    double misprediction = 15;
    double floatLatency = 4, loadLatency = 5, vectorIntegerLatency = 1, vectorProductLatency = 4;
    /// A core overlaps the chain of one round with the next only if about this many instructions reach that far.
    double schedulerSize = 80;
  };

  struct Description {
    VectorUnit vectors;
    Costs costs;
    /// What every core has at its second level.
    uint64_t privateCacheBytes = 256 << 10;
    /// The fence that orders non-temporal stores. None if the core streams long runs of plain stores by itself.
    llvm::Intrinsic::ID streamingFence = llvm::Intrinsic::not_intrinsic;
    bool hasFma = false, hasHalfFma = false, hasBfloatDot = false;
    // See lib/kernel/primitives.h.
    bool hasScale = false;
    unsigned rsqrtEstimateBits = 0;
    /// A fence is an instruction that waits, so its scope matters.
    bool ordersWeakly = false;
  };

  /// `name` is as `processor::targetName` gives it, on any machine. The result lives as long as the process.
  static const Cpu &named(const std::string &name);

  Cpu(const Cpu &) = delete;
  virtual ~Cpu() = default;

  llvm::TargetMachine &machine() const { return *machine_; }
  const Description &description() const { return description_; }
  const VectorUnit &vectors() const { return description_.vectors; }
  const Costs &costs() const { return description_.costs; }

  /// Retargets the module, answers the built-ins' questions about the target, and decides here, once, which
  /// multiplications and additions are fused and which zero is the greater, so that results cannot depend on the width
  /// or the tier.
  void adopt(llvm::Module &module) const;

  /// Turns the primitives, widened or not, into the CPU's instructions.
  void lowerPrimitives(llvm::Function &function) const;

  /// Gives a function what the code generator must know of the CPU.
  void setAttributes(llvm::Function &function) const;

protected:
  using Builder = llvm::IRBuilder<>;

  /// Two words of four bytes in each lane, and what the sum of their products is added to.
  struct ByteProduct {
    llvm::Value *sum, *a, *b;
    bool isASigned, isBSigned;
  };

  Cpu(const llvm::Triple &triple, llvm::StringRef model, llvm::StringRef features);
  bool has(llvm::StringRef features) const;
  /// The bits of a vector of words, as narrower elements.
  static llvm::Value *as(Builder &builder, llvm::Type *element, llvm::Value *words);

  Description description_;

private:
  virtual void addAttributes(llvm::Function &function) const = 0;

  // Each operand of these is a vector of at least four lanes, and at most a register.
  virtual llvm::Value *permuteWords(Builder &builder, llvm::Value *low, llvm::Value *high,
                                    llvm::Value *indices) const = 0;
  virtual llvm::Value *estimateRsqrt(Builder &builder, llvm::Value *operand) const = 0;
  virtual llvm::Value *dotBytes(Builder &builder, const ByteProduct &product) const = 0;
  /// Only if `hasBfloatDot`. Each word of `a` and `b` holds two factors.
  virtual llvm::Value *dotBfloats(Builder &builder, llvm::Value *a, llvm::Value *b, llvm::Value *sum) const = 0;
  /// Only if `hasScale`.
  virtual llvm::Value *scale(Builder &, llvm::Value * /*value*/, llvm::Value * /*exponent*/) const { return nullptr; }
  /// See `matrixPrimitive`. Null if there is no such instruction.
  virtual llvm::Value *multiplyMatrices(Builder &, llvm::StringRef /*types*/, llvm::ArrayRef<llvm::Value *>) const {
    return nullptr;
  }

  void lowerPackedDot(llvm::CallInst &call, llvm::StringRef signs) const;

  std::unique_ptr<llvm::TargetMachine> machine_;
};

/// Each gives null for a name that is not of its instruction set.
std::unique_ptr<Cpu> describeX86(const std::string &name);
std::unique_ptr<Cpu> describeArm(const std::string &name);

/// Keeps vector accesses from faulting on an address that is aligned less than its type, as with a cast pointer or
/// CL_MEM_USE_HOST_PTR. It costs nothing where the address is aligned.
void tolerateMisalignment(llvm::Function &function);

} // namespace weftc
