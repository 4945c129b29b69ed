#pragma once

#include <atomic>
#include <concepts>
#include <cstdint>
#include <utility>

namespace weft {

/// Base of objects that live as long as a `Ref` points at them.
class RefCounted {
public:
  RefCounted(const RefCounted &) = delete;
  RefCounted &operator=(const RefCounted &) = delete;

  void addReference() { references_.fetch_add(1, std::memory_order_relaxed); }

  /// Fails once the object's destruction has begun.
  bool tryAddReference() {
    uint32_t count = references_.load(std::memory_order_relaxed);
    while (count && !references_.compare_exchange_weak(count, count + 1, std::memory_order_relaxed)) {
    }
    return count != 0;
  }

  void dropReference() {
    if (references_.fetch_sub(1, std::memory_order_acq_rel) == 1) delete this;
  }

protected:
  RefCounted() = default;
  virtual ~RefCounted() = default;

private:
  std::atomic<uint32_t> references_ = 1;
};

/// Shared ownership with the count inside the object, so that any reference to the object can become an owner.
template <class T> class Ref {
public:
  Ref() = default;
  Ref(T &object) : object_(&object) { object.addReference(); }
  Ref(const Ref &other) : object_(other.object_) {
    if (object_) object_->addReference();
  }
  Ref(Ref &&other) noexcept : object_(other.detach()) {}
  template <std::derived_from<T> Derived> Ref(Ref<Derived> other) : object_(other.detach()) {}
  Ref &operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() {
    if (object_) object_->dropReference();
  }

  /// Takes over a reference that is already counted.
  static Ref adopt(T *object) {
    Ref ref;
    ref.object_ = object;
    return ref;
  }

  /// Gives up the reference without dropping it.
  T *detach() { return std::exchange(object_, nullptr); }

  T *get() const { return object_; }
  T &operator*() const { return *object_; }
  T *operator->() const { return object_; }
  explicit operator bool() const { return object_ != nullptr; }

private:
  T *object_ = nullptr;
};

template <class T, class... Arguments> Ref<T> makeRef(Arguments &&...arguments) {
  return Ref<T>::adopt(new T(std::forward<Arguments>(arguments)...));
}

} // namespace weft
