#pragma once

#include "support/ref.h"

#include <functional>
#include <mutex>
#include <vector>

namespace weft {

enum class ObjectKind : uint8_t {
  Platform,
  Device,
  Context,
  Queue,
  MemoryObject,
  Sampler,
  Program,
  Kernel,
  Event,
  CommandBuffer,
  MutableCommand,
  Semaphore
};

class Context;

/// What a `cl_*` value points at.
struct Handle;

/// Anything that the application can have a handle to. The application's references are counted apart from the
/// runtime's, so that releasing too often is an error and cannot free what a command still uses.
class Object : public RefCounted {
public:
  /// Made on first use, and valid as long as the object lives. The ICD loader finds `dispatch` at its start.
  Handle *handle(const void *dispatch);

  /// The second word of every handle, now and later, which a loader for cl_khr_icd 2.0 reads.
  static void setDispatchData(void *data);

  /// Null unless `handle` is that of a live object of this kind. Any value is safe.
  static Ref<Object> find(const void *handle, ObjectKind kind);

  void retain();
  /// False if the application holds no reference.
  bool release();
  uint32_t referenceCount() const { return applicationReferences_; }

  /// The context whose callback hears of errors in calls on this object.
  virtual Context *errorContext() { return nullptr; }

protected:
  explicit Object(ObjectKind kind) : kind_(kind) {}
  ~Object() override;

private:
  friend class WeakReference;

  const ObjectKind kind_;
  std::atomic<uint32_t> applicationReferences_ = 0;
  std::atomic<Handle *> handle_ = nullptr;
};

/// Remembers an object that has a handle, without keeping it alive.
class WeakReference {
public:
  WeakReference() = default;
  explicit WeakReference(const Object &object);

  bool empty() const { return !handle_; }

  /// Null if the object is gone.
  template <class T> Ref<T> lock() const { return Ref<T>::adopt(static_cast<T *>(lockObject().detach())); }

private:
  Ref<Object> lockObject() const;

  Handle *handle_ = nullptr;
  uint64_t generation_ = 0;
};

/// Calls the application's functions when it is destroyed, the last one first.
class DestructorCallbacks {
public:
  ~DestructorCallbacks();
  void add(std::function<void()> callback);

private:
  std::mutex mutex_;
  std::vector<std::function<void()>> callbacks_;
};

} // namespace weft
