// Between records that lie one after the other, as in memory, and a vector for each of their parts.
#pragma once

#include <llvm/IR/IRBuilder.h>

namespace weftc {

/// `records` is one long vector with `count` elements for each lane. With `inBlocks`, few shuffles cross the 128-bit
/// blocks of a register, which is slow on AVX2.
llvm::SmallVector<llvm::Value *, 4> splitRecords(llvm::IRBuilderBase &builder, llvm::Value *records, unsigned count,
                                                 bool inBlocks);

/// One part, for a unit that `interleaves`.
llvm::Value *partOfRecords(llvm::IRBuilderBase &builder, llvm::Value *records, unsigned part, unsigned count);

llvm::Value *joinRecords(llvm::IRBuilderBase &builder, llvm::ArrayRef<llvm::Value *> parts, bool inBlocks);

} // namespace weftc
