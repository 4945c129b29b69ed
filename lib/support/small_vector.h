#pragma once

#include <algorithm>
#include <array>
#include <iterator>
#include <span>
#include <utility>
#include <vector>

namespace weft {

/// A growing array that allocates only when it has more than `Capacity` elements.
template <class T, size_t Capacity> class SmallVector {
public:
  SmallVector() = default;
  explicit SmallVector(std::span<const T> elements) : size_(elements.size()) {
    if (size_ > Capacity) spilled_.resize(size_);
    std::ranges::copy(elements, begin());
  }
  SmallVector(const SmallVector &) = default;
  SmallVector(SmallVector &&other) noexcept
      : inline_(std::move(other.inline_)), spilled_(std::move(other.spilled_)), size_(std::exchange(other.size_, 0)) {}

  void append(T element) {
    if (size_ < Capacity) {
      inline_[size_++] = std::move(element);
      return;
    }
    if (size_ == Capacity) {
      spilled_.reserve(2 * Capacity);
      std::ranges::move(inline_, std::back_inserter(spilled_));
    }
    spilled_.push_back(std::move(element));
    ++size_;
  }

  void clear() {
    for (T &element : *this) element = T();
    spilled_.clear();
    size_ = 0;
  }

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T *begin() { return size_ > Capacity ? spilled_.data() : inline_.data(); }
  const T *begin() const { return size_ > Capacity ? spilled_.data() : inline_.data(); }
  T *end() { return begin() + size_; }
  const T *end() const { return begin() + size_; }
  T &operator[](size_t index) { return begin()[index]; }
  const T &operator[](size_t index) const { return begin()[index]; }

private:
  std::array<T, Capacity> inline_{};
  std::vector<T> spilled_;
  size_t size_ = 0;
};

} // namespace weft
