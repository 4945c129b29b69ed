#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <span>
#include <utility>

namespace weft {

/// A growing array that allocates only when it has more than `Capacity` elements. Unused room is never touched, since
/// each launch makes and moves several of these. Moving an element must not throw.
template <class T, size_t Capacity> class SmallVector {
public:
  SmallVector() {} // NOLINT(modernize-use-equals-default): that would let `{}` zero the room.
  explicit SmallVector(std::span<const T> elements) : SmallVector() {
    if (elements.size() > Capacity) reserve(elements.size());
    std::uninitialized_copy(elements.begin(), elements.end(), data_);
    size_ = elements.size();
  }
  SmallVector(const SmallVector &other) : SmallVector(std::span(other.begin(), other.end())) {}
  SmallVector(SmallVector &&other) noexcept : size_(other.size_), capacity_(other.capacity_) {
    if (other.isSpilled()) {
      data_ = std::exchange(other.data_, other.room());
      other.size_ = 0;
      other.capacity_ = Capacity;
    } else {
      std::uninitialized_move_n(other.data_, size_, data_);
      other.clear();
    }
  }
  ~SmallVector() { release(); }

  void append(T element) {
    if (size_ == capacity_) reserve(2 * capacity_);
    std::construct_at(data_ + size_++, std::move(element));
  }

  void clear() { std::destroy_n(data_, std::exchange(size_, 0)); }

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T *begin() { return data_; }
  const T *begin() const { return data_; }
  T *end() { return data_ + size_; }
  const T *end() const { return data_ + size_; }
  T &operator[](size_t index) { return data_[index]; }
  const T &operator[](size_t index) const { return data_[index]; }

private:
  T *room() { return reinterpret_cast<T *>(room_.data()); }
  bool isSpilled() const { return capacity_ > Capacity; }

  void reserve(size_t capacity) {
    T *larger = std::allocator<T>().allocate(capacity);
    std::uninitialized_move_n(data_, size_, larger);
    release();
    data_ = larger;
    capacity_ = capacity;
  }

  void release() {
    std::destroy_n(data_, size_);
    if (isSpilled()) std::allocator<T>().deallocate(data_, capacity_);
  }

  alignas(T) std::array<std::byte, Capacity * sizeof(T)> room_; // NOLINT(bugprone-sizeof-expression)
  T *data_ = room();
  size_t size_ = 0, capacity_ = Capacity;
};

} // namespace weft
