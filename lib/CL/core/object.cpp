#include "CL/core/object.h"

#include "support/fork.h"

#include <array>
#include <span>

namespace weft {

struct HandlePrefix {
  const void *dispatch = nullptr;
  void *dispatchData = nullptr;
};

/// Its memory is never freed, because the ICD loader reads the dispatch pointer even of a released handle.
struct Handle : HandlePrefix, IntrusiveList<Handle>::Link {
  Ref<Object> lockedObject() const {
    return object && object->tryAddReference() ? Ref<Object>::adopt(object) : Ref<Object>();
  }

  SpinLock mutex; ///< Keeps the object's memory from going while it is looked up.
  Object *object = nullptr;
  uint64_t generation = 0;
};

namespace {

/// Handles lie in a few blocks, so a pointer is recognised by its address alone and a wild one is never read.
class HandleTable {
public:
  Handle *find(const void *pointer) const {
    for (size_t index = 0; Handle *block = blocks_[index].load(std::memory_order_acquire); ++index) {
      uintptr_t offset = reinterpret_cast<uintptr_t>(pointer) - reinterpret_cast<uintptr_t>(block);
      size_t position = offset / sizeof(Handle);
      if (position < blockSize(index) && &block[position] == pointer) return &block[position];
    }
    return nullptr;
  }

  /// Fills `slot` unless another thread just has.
  Handle *assign(std::atomic<Handle *> &slot, Object &object, const void *dispatch) {
    std::lock_guard lock(mutex_);
    if (slot) return slot;
    if (freeCount_ <= quarantine) grow(dispatch);
    Handle &handle = *free_.first();
    free_.remove(handle);
    --freeCount_;
    std::lock_guard handleLock(handle.mutex);
    handle.object = &object;
    return slot = &handle;
  }

  void setDispatchData(void *data) {
    std::lock_guard lock(mutex_);
    dispatchData_ = data;
    for (size_t index = 0; index < blockCount_; ++index)
      for (Handle &handle : std::span(blocks_[index].load(), blockSize(index))) handle.dispatchData = data;
  }

  void recycle(Handle &handle) {
    std::lock_guard lock(mutex_);
    std::lock_guard handleLock(handle.mutex);
    handle.object = nullptr;
    ++handle.generation;
    free_.append(handle);
    ++freeCount_;
  }

private:
  /// A released handle stays invalid for at least this many creations.
  static constexpr size_t quarantine = 256;

  static size_t blockSize(size_t index) { return 2 * quarantine << index; }

  void grow(const void *dispatch) {
    size_t size = blockSize(blockCount_);
    auto *block = new Handle[size];
    for (size_t index = 0; index < size; ++index) {
      block[index].dispatch = dispatch, block[index].dispatchData = dispatchData_;
      free_.append(block[index]);
    }
    freeCount_ += size;
    blocks_[blockCount_++].store(block, std::memory_order_release);
  }

  std::array<std::atomic<Handle *>, 48> blocks_{}; ///< More than the address space holds, so the last is null.
  ForkSafeLock mutex_;
  void *dispatchData_ = nullptr;
  size_t blockCount_ = 0;
  IntrusiveList<Handle> free_;
  size_t freeCount_ = 0;
};

HandleTable &handles = *new HandleTable;

} // namespace

Handle *Object::handle(const void *dispatch) {
  Handle *existing = handle_.load(std::memory_order_acquire);
  return existing ? existing : handles.assign(handle_, *this, dispatch);
}

void Object::setDispatchData(void *data) { handles.setDispatchData(data); }

Object::~Object() {
  if (Handle *handle = handle_.load(std::memory_order_relaxed)) handles.recycle(*handle);
}

Ref<Object> Object::find(const void *handle, ObjectKind kind) {
  Handle *known = handles.find(handle);
  if (!known) return {};
  std::lock_guard lock(known->mutex);
  return known->object && known->object->kind_ == kind ? known->lockedObject() : Ref<Object>();
}

void Object::retain() {
  addReference();
  ++applicationReferences_;
}

bool Object::release() {
  uint32_t count = applicationReferences_;
  while (count && !applicationReferences_.compare_exchange_weak(count, count - 1)) {
  }
  if (count) dropReference();
  return count != 0;
}

WeakReference::WeakReference(const Object &object) : handle_(object.handle_), generation_(handle_->generation) {}

Ref<Object> WeakReference::lockObject() const {
  std::lock_guard lock(handle_->mutex);
  return handle_->generation == generation_ ? handle_->lockedObject() : Ref<Object>();
}

DestructorCallbacks::~DestructorCallbacks() {
  for (; !callbacks_.empty(); callbacks_.pop_back()) callbacks_.back()();
}

void DestructorCallbacks::add(std::function<void()> callback) {
  std::lock_guard lock(mutex_);
  callbacks_.push_back(std::move(callback));
}

} // namespace weft
