// Small helpers over LLVM's IR that many passes share.
#pragma once

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

namespace weftc {

/// SPIR's numbering, which the IR keeps on every target until code generation.
enum AddressSpace : unsigned { PrivateSpace = 0, GlobalSpace = 1, ConstantSpace = 2, LocalSpace = 3, GenericSpace = 4 };

/// A snapshot, so that the caller may change the function while it iterates.
template <class Kind> llvm::SmallVector<Kind *> instructionsOf(llvm::Function &function) {
  llvm::SmallVector<Kind *> found;
  for (llvm::Instruction &instruction : llvm::instructions(function))
    if (auto *match = llvm::dyn_cast<Kind>(&instruction)) found.push_back(match);
  return found;
}

inline unsigned lengthOf(llvm::Value *vector) {
  return llvm::cast<llvm::FixedVectorType>(vector->getType())->getNumElements();
}

llvm::SmallVector<llvm::CallInst *> callsTo(llvm::Function &caller, llvm::StringRef callee);

/// Replaces each call to `callee` with what `lower` builds in its place; null for a call that returns nothing.
void lowerCalls(llvm::Function &caller, llvm::StringRef callee,
                llvm::function_ref<llvm::Value *(llvm::IRBuilder<> &, llvm::CallInst &)> lower);

void replaceAndErase(llvm::Instruction &instruction, llvm::Value *replacement);

/// No CPU has smaller ones.
inline constexpr int64_t cacheLineBytes = 64, smallestPageBytes = 4096;

/// Fetches the line at `address` for reading, into every level of the cache.
void createPrefetch(llvm::IRBuilderBase &builder, llvm::Value *address);

/// Puts an empty block in front of the function, and returns its branch: a place that dominates all other code.
llvm::Instruction &newEntryBlock(llvm::Function &function);

/// `root`, and the functions and variables that it refers to, directly or not.
llvm::SetVector<llvm::GlobalObject *> reachableFrom(llvm::GlobalObject &root);

/// `value`, and all that it is computed from by way of instructions for which `isOpen` holds.
llvm::SetVector<llvm::Value *> sourcesOf(llvm::Value *value, llvm::function_ref<bool(const llvm::Value *)> isOpen);

/// The module's variables in one address space, as a snapshot.
llvm::SmallVector<llvm::GlobalVariable *> variablesIn(llvm::Module &module, AddressSpace space);

/// Makes `function` use `address` where it used `variable`, in constant expressions too.
void replaceVariable(llvm::GlobalVariable &variable, llvm::Value *address, llvm::Function &function);

/// Changes the type of the work-group functions' pointer, through which they only index, load and store.
void moveToLocalMemory(llvm::Instruction &pointer);

/// Drops what `__attribute__((annotate))` and SPIR-V's decorations leave, which no target reads.
void removeAnnotations(llvm::Module &module);

/// Throws an InternalError that names `stage` if the function is malformed.
void verify(const llvm::Function &function, llvm::StringRef stage);

} // namespace weftc
