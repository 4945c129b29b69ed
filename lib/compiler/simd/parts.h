// Sees a value of any type as a flat list of scalars, which is how widening keeps it.
#pragma once

#include <llvm/IR/IRBuilder.h>

namespace weftc {

/// The scalars that a value consists of, in order: itself, or those of a vector, a structure or an array at any depth.
using Parts = llvm::SmallVector<llvm::Value *, 4>;

llvm::SmallVector<llvm::Type *, 4> partTypes(llvm::Type *type);

/// The number of parts before the member of an aggregate that `extractvalue` would name by these indices.
unsigned partsBefore(llvm::Type *aggregate, llvm::ArrayRef<unsigned> indices);

llvm::Constant *partOfConstant(llvm::Constant *whole, unsigned part);

Parts splitIntoParts(llvm::IRBuilderBase &builder, llvm::Value *whole);
llvm::Value *joinParts(llvm::IRBuilderBase &builder, llvm::Type *type, llvm::ArrayRef<llvm::Value *> parts);

} // namespace weftc
