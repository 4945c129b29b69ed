#pragma once

#include <llvm/Target/TargetMachine.h>

namespace weftc {

/// An x86-64 CPU, and the parts of the IR that depend on which one it is.
class Cpu {
public:
  /// In cycles. Unless named a latency, each is the time between two such operations that do not depend on each other.
  /// The defaults are those of a typical core of the last ten years.
  struct Costs {
    double scalar = 0.25, vector = 0.33, shuffle = 0.5;
    double access = 0.6; ///< A load or a store of up to one vector.
    double gatherLane = 1.1, scatterLane = 1.6;
    double extractedLane = 1.1; ///< Doing something for one lane of a vector by itself.
    double atomic = 18;         ///< A locked update that nobody contends.
    double spill = 1, reload = 0.4;
    double cacheLine = 4; ///< Fetching one from beyond the first level.
    double misprediction = 15;
    double floatLatency = 4, loadLatency = 5, vectorIntegerLatency = 1;
    /// A core overlaps the chain of one round with the next only if about this many instructions reach that far.
    double schedulerSize = 80;
  };

  /// `name` is LLVM's, or empty for the host. The result lives as long as the process.
  static const Cpu &named(const std::string &name);

  llvm::TargetMachine &machine() const { return *machine_; }
  unsigned vectorRegisters() const { return hasAvx512_ ? 32 : 16; }
  unsigned vectorBytes() const { return hasAvx512_ ? 64 : has("+avx2") ? 32 : 16; }
  bool hasMaskRegisters() const { return hasAvx512_; }
  bool hasSlowGathers() const { return isMicrocoded_; }
  bool hasSlowMaskedStores() const { return isMicrocoded_; }
  const Costs &costs() const { return costs_; }

  /// Retargets the module, answers the built-ins' questions about the target, and decides here, once, which
  /// multiplications and additions are fused and which zero is the greater, so that results cannot depend on the width
  /// or the tier.
  void adopt(llvm::Module &module) const;

  /// Turns the element-wise primitives, widened or not, into the CPU's instructions.
  void lowerPrimitives(llvm::Function &function) const;

  /// Relaxed math lets LLVM divide by refining an estimate of the reciprocal. Before AVX-512 that estimate has 12 bits,
  /// which misses the 2.5 ULP that OpenCL still demands.
  void forbidCoarseDivision(llvm::Function &function) const;

  static void setAttributes(llvm::Function &function);

private:
  explicit Cpu(const std::string &name);
  bool has(llvm::StringRef features) const;

  std::unique_ptr<llvm::TargetMachine> machine_;
  bool hasAvx512_;
  bool isMicrocoded_; ///< Zen 1 to 3 take dozens of micro-operations for a gather or a masked store.
  Costs costs_;
};

/// Keeps vector accesses from faulting on an address that is aligned less than its type, as with a cast pointer or
/// CL_MEM_USE_HOST_PTR. It costs nothing where the address is aligned.
void tolerateMisalignment(llvm::Function &function);

} // namespace weftc
