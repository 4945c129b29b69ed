#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/SmallVector.h>

namespace weftc {

/// Covers the records of one vector's lanes with few whole vectors of memory. All numbers are in elements.
class VectorCover {
public:
  /// Lane `i` has `count` elements from `offsets[i]`. With `mayRepeat`, the last vector moves back so that it ends with
  /// the last record.
  VectorCover(llvm::ArrayRef<int64_t> offsets, unsigned count, bool mayRepeat);

  /// Moves the vectors to multiples of their length, if that takes no more of them. Element 0 is at `phase`.
  void align(int64_t phase);

  /// Where each vector begins.
  llvm::ArrayRef<int64_t> starts() const { return starts_; }
  /// Whether some element belongs to several lanes.
  bool isShared() const { return isShared_; }
  /// Whether the vector lies between the first record and the last, and so inside their buffer.
  bool isEnclosed(int64_t start) const { return start + lanes_ <= end_; }

  /// For each element of the vector at `start`: its index in the records of all lanes put together, or -1.
  llvm::SmallVector<int> contents(int64_t start) const;
  /// For each element of the records put together: its index in the vectors put together.
  llvm::SmallVector<int> places() const;

private:
  int64_t lanes_, end_;
  llvm::SmallVector<int64_t> elements_, starts_;
  bool isShared_;
};

} // namespace weftc
