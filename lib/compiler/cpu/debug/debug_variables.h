#pragma once

#include <llvm/IR/DebugLoc.h>

#include <vector>

namespace llvm {
class DILocalVariable;
class Function;
class GlobalVariable;
class Instruction;
class Module;
class Value;
} // namespace llvm

namespace weftc {

/// Keeps the variables of a kernel in memory, and tells the debugger where those of the running work-item are.
///
/// Each address is passed to a call that no pass understands, so that it follows the variable wherever that is moved.
class DebugVariables {
public:
  /// Comes before inlining.
  static DebugVariables pin(llvm::Module &module);

  /// Comes after inlining. Repeats the calls wherever another work-item may take over: at the start and after barriers.
  static void spread(llvm::Function &item);

  /// Gives each variable a pointer in the frame of the finished function.
  void describe(llvm::Function &entry) const;

private:
  void pinLocals(llvm::Function &function);
  void pinGlobal(llvm::GlobalVariable &global, llvm::Function &function);
  void show(llvm::Value *address, llvm::DILocalVariable *variable, const llvm::DebugLoc &location,
            llvm::Instruction &before);

  std::vector<llvm::DILocalVariable *> variables_;
};

} // namespace weftc
