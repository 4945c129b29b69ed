#pragma once

#include <llvm/IR/IRBuilder.h>

namespace weftc {

/// Hands out scratch memory in blocks, each with the same number of bytes for every work-item.
class ScratchLayout {
public:
  /// Reserves `bytes` for each work-item, and returns the bytes for each work-item that lie before the block.
  uint64_t reserve(uint64_t bytes, llvm::Align align) {
    uint64_t offset = llvm::alignTo(bytesPerItem_, align);
    bytesPerItem_ = offset + bytes;
    return offset;
  }

  uint64_t bytesPerItem() const { return bytesPerItem_; }

private:
  uint64_t bytesPerItem_ = 0;
};

/// The work-items that share the blocks: a whole group, or one tile.
struct ScratchUsers {
  llvm::Value *scratch;
  llvm::Value *count;     ///< i32
  llvm::Value *index;     ///< i32: this work-item among them.
  bool inLockstep = true; ///< They are lanes of vectors.

  /// The start of the block at `offset`.
  llvm::Value *block(llvm::IRBuilderBase &builder, uint64_t offset) const {
    return builder.CreatePtrAdd(
        scratch, builder.CreateMul(builder.CreateZExt(count, builder.getInt64Ty()), builder.getInt64(offset)));
  }

  /// This work-item's `bytes` in a block that keeps each work-item's bytes together.
  llvm::Value *own(llvm::IRBuilderBase &builder, uint64_t offset, uint64_t bytes) const {
    llvm::Value *start = block(builder, offset);
    return builder.CreatePtrAdd(
        start, builder.CreateMul(builder.CreateZExt(index, builder.getInt64Ty()), builder.getInt64(bytes)));
  }
};

} // namespace weftc
