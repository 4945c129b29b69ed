#pragma once

#include <llvm/Target/TargetMachine.h>

namespace weftc {

/// An x86-64 CPU, and the parts of the IR that depend on which one it is.
class Cpu {
public:
  /// `name` is LLVM's, or empty for the host. The result lives as long as the process.
  static const Cpu &named(const std::string &name);

  llvm::TargetMachine &machine() const { return *machine_; }
  unsigned vectorRegisters() const { return hasAvx512_ ? 32 : 16; }
  unsigned vectorBytes() const { return hasAvx512_ ? 64 : has("+avx2") ? 32 : 16; }
  bool hasMaskRegisters() const { return hasAvx512_; }
  /// Cycles between two vector operations that do not depend on each other.
  double vectorCycles() const { return hasAvx512_ && !isZen5() ? 0.5 : 0.33; }
  double vectorIntegerLatency() const { return isZen5() ? 2 : 1; }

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
  bool isZen5() const { return machine_->getTargetCPU() == "znver5"; }

  std::unique_ptr<llvm::TargetMachine> machine_;
  bool hasAvx512_;
};

/// Keeps vector accesses from faulting on an address that is aligned less than its type, as with a cast pointer or
/// CL_MEM_USE_HOST_PTR. It costs nothing where the address is aligned.
void tolerateMisalignment(llvm::Function &function);

} // namespace weftc
