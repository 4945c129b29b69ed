#pragma once

#include <llvm/IR/IRBuilder.h>

namespace weftc {

/// Works out, beside the code that computes a pointer, which `abi::Object` it comes from and how far into it it points.
/// The offset is summed apart from the address, so that private arrays do not escape and constant indices fold.
class Provenance {
public:
  struct Origin {
    llvm::Value *object, *offset;
  };

  /// `checks` is the address of the `abi::Checks`, and comes before all else in the inlined kernel.
  Provenance(llvm::Function &kernel, llvm::Instruction &checks) : kernel_(kernel), checks_(checks) {}

  Origin operator[](llvm::Value *pointer);

private:
  Origin derive(llvm::IRBuilder<> &builder, llvm::Value *pointer);
  Origin merge(llvm::PHINode &phi);
  Origin inVariable(llvm::Value &variable, llvm::Type *type, llvm::StringRef kind);

  llvm::Function &kernel_;
  llvm::Instruction &checks_;
  llvm::DenseMap<llvm::Value *, Origin> known_;
};

/// Whether the pointer is one of the built-ins' own, to an image or to the slots of the work-group functions.
bool isInternal(const llvm::Value *pointer);

/// Loads a member of a structure that stays the same throughout the launch.
llvm::Value *loadMember(llvm::IRBuilderBase &builder, llvm::Type *type, llvm::Value *structure, size_t offset);

/// The address of a constant structure, of which a string becomes the last member.
llvm::Constant *createRecord(llvm::Module &module, llvm::ArrayRef<uint64_t> numbers, llvm::StringRef text);

} // namespace weftc
