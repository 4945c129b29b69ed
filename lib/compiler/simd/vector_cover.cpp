#include "compiler/simd/vector_cover.h"

#include <llvm/ADT/SmallVectorExtras.h>

using namespace llvm;

namespace weftc {

VectorCover::VectorCover(ArrayRef<int64_t> offsets, unsigned count, bool mayRepeat) : lanes_(offsets.size()) {
  for (int64_t offset : offsets) append_range(elements_, seq<int64_t>(offset, offset + count));
  SmallVector<int64_t> sorted = elements_;
  sort(sorted);
  end_ = sorted.back() + 1;
  isShared_ = std::adjacent_find(sorted.begin(), sorted.end()) != sorted.end();
  for (int64_t element : sorted)
    if (starts_.empty() || element >= starts_.back() + lanes_) starts_.push_back(element);
  if (mayRepeat && starts_.size() > 1) starts_.back() = end_ - lanes_;
}

void VectorCover::align(int64_t phase) {
  SmallVector<int64_t> aligned = map_to_vector(elements_, [&](int64_t at) { return ((at + phase) & -lanes_) - phase; });
  sort(aligned);
  aligned.erase(unique(aligned), aligned.end());
  if (aligned.size() == starts_.size()) starts_ = std::move(aligned);
}

SmallVector<int> VectorCover::contents(int64_t start) const {
  SmallVector<int> indices(lanes_, -1);
  for (auto [index, element] : enumerate(elements_))
    if (element >= start && element < start + lanes_) indices[element - start] = index;
  return indices;
}

SmallVector<int> VectorCover::places() const {
  return map_to_vector(elements_, [&](int64_t element) -> int {
    const int64_t *start = partition_point(starts_, [&](int64_t first) { return first + lanes_ <= element; });
    return (start - starts_.begin()) * lanes_ + element - *start;
  });
}

} // namespace weftc
