#pragma once

#include <llvm/ADT/StringRef.h>

#include <memory>

namespace llvm {
class Function;
class TargetMachine;
} // namespace llvm

namespace weftc {

/// Runs LLVM's own function passes, with an alias analysis that knows OpenCL's address spaces.
class Optimizer {
public:
  explicit Optimizer(llvm::TargetMachine *machine = nullptr);
  ~Optimizer();

  /// `passes` is written as for `opt -passes`. No analysis outlives the call.
  void run(llvm::Function &function, llvm::StringRef passes);

private:
  struct State;
  std::unique_ptr<State> state_;
};

} // namespace weftc
