// Calls that stand for the instructions of a shader which LLVM's IR lacks. writer.cpp writes them out.
#pragma once

#include <llvm/IR/IRBuilder.h>
#include <spirv/unified1/GLSL.std.450.h>
#include <spirv/unified1/spirv.hpp>

namespace weftc {

/// The call's operands are those of the instruction, and the numbers here are its literals.
struct ShaderOperation {
  enum class Kind : uint32_t {
    Input,    ///< Loads the `spv::BuiltIn` in `code`.
    Pushed,   ///< Loads the push constant with that index.
    Extended, ///< An instruction of GLSL.std.450.
    Pure,     ///< A `spv::Op` that only computes.
    Group,    ///< One that work-items execute together, or that orders memory.
    /// One that takes a pointer. In its place is an i64 address, or the i32 index of a word in local or private memory.
    Access
  };

  Kind kind;
  uint32_t code;
  // For a load or a store:
  uint32_t space = 0, alignment = 0, memoryAccess = 0;

  llvm::CallInst *create(llvm::IRBuilderBase &builder, llvm::Type *result,
                         llvm::ArrayRef<llvm::Value *> operands = {}) const;

  static std::optional<ShaderOperation> of(const llvm::CallInst &call);
};

/// Its result has the type of its first operand.
llvm::Value *createExtended(llvm::IRBuilderBase &builder, GLSLstd450 instruction,
                            llvm::ArrayRef<llvm::Value *> operands);

/// Calls the built-in library's overload for the arguments, which are all `float`, all `double` or all `uint`.
llvm::Value *callLibrary(llvm::IRBuilderBase &builder, llvm::StringRef name, llvm::Type *result,
                         llvm::ArrayRef<llvm::Value *> arguments);

/// The semantics that order global and local memory so, in Vulkan's memory model.
llvm::Value *semanticsFor(llvm::IRBuilderBase &builder, llvm::AtomicOrdering order);

} // namespace weftc
