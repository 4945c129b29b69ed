// Between the application's `cl_*` values and core's objects.
#pragma once

#include "CL/core/command_buffer.h"
#include "CL/core/image.h"
#include "CL/core/pipe.h"
#include "CL/core/sampler.h"
#include "CL/core/semaphore.h"

#include <CL/cl_ext_weft.h>
#include <CL/cl_icd.h>

/// Marks the few functions that the ICD loader looks up by name.
#define WEFT_EXPORT [[gnu::visibility("default")]]

namespace weft {

const cl_icd_dispatch &dispatchTable();

/// The entry points that applications look up by name. Old headers declare some of these names with other parameters.
namespace extension {
#define WEFT_DECLARE(name) name##_t name;
CL_WEFT_EXTENSION_FUNCTIONS(WEFT_DECLARE)
#undef WEFT_DECLARE
} // namespace extension

template <class ObjectType, cl_int InvalidCode> struct HandleTraitsBase {
  using Object = ObjectType;
  static constexpr cl_int invalid = InvalidCode;
};

template <class HandleType> struct HandleTraits;
template <> struct HandleTraits<cl_platform_id> : HandleTraitsBase<Platform, CL_INVALID_PLATFORM> {
  static constexpr const char *name = "platform";
};
template <> struct HandleTraits<cl_device_id> : HandleTraitsBase<Device, CL_INVALID_DEVICE> {
  static constexpr const char *name = "device";
};
template <> struct HandleTraits<cl_context> : HandleTraitsBase<Context, CL_INVALID_CONTEXT> {
  static constexpr const char *name = "context";
};
template <> struct HandleTraits<cl_command_queue> : HandleTraitsBase<Queue, CL_INVALID_COMMAND_QUEUE> {
  static constexpr const char *name = "command queue";
};
template <> struct HandleTraits<cl_mem> : HandleTraitsBase<MemoryObject, CL_INVALID_MEM_OBJECT> {
  static constexpr const char *name = "memory object";
};
template <> struct HandleTraits<cl_sampler> : HandleTraitsBase<Sampler, CL_INVALID_SAMPLER> {
  static constexpr const char *name = "sampler";
};
template <> struct HandleTraits<cl_program> : HandleTraitsBase<Program, CL_INVALID_PROGRAM> {
  static constexpr const char *name = "program";
};
template <> struct HandleTraits<cl_kernel> : HandleTraitsBase<Kernel, CL_INVALID_KERNEL> {
  static constexpr const char *name = "kernel";
};
template <> struct HandleTraits<cl_event> : HandleTraitsBase<Event, CL_INVALID_EVENT> {
  static constexpr const char *name = "event";
};
template <>
struct HandleTraits<cl_command_buffer_khr> : HandleTraitsBase<CommandBuffer, CL_INVALID_COMMAND_BUFFER_KHR> {
  static constexpr const char *name = "command buffer";
};
template <>
struct HandleTraits<cl_mutable_command_khr> : HandleTraitsBase<MutableCommand, CL_INVALID_MUTABLE_COMMAND_KHR> {
  static constexpr const char *name = "mutable command";
};
template <> struct HandleTraits<cl_semaphore_khr> : HandleTraitsBase<Semaphore, CL_INVALID_SEMAPHORE_KHR> {
  static constexpr const char *name = "semaphore";
};

template <class HandleType> using ObjectOf = typename HandleTraits<HandleType>::Object;

/// Throws `code` for a handle that is null, released, of another type or not Weft's.
template <class HandleType>
Ref<ObjectOf<HandleType>> resolve(HandleType handle, cl_int code = HandleTraits<HandleType>::invalid) {
  using Type = ObjectOf<HandleType>;
  Ref<Object> object = Object::find(handle, Type::kind);
  require(bool(object), code, "{} is not a valid {}", static_cast<const void *>(handle),
          HandleTraits<HandleType>::name);
  return Ref<Type>::adopt(static_cast<Type *>(object.detach()));
}

/// Also throws unless the object belongs to `context`.
template <class HandleType>
Ref<ObjectOf<HandleType>> resolveIn(const Context &context, HandleType handle,
                                    cl_int code = HandleTraits<HandleType>::invalid) {
  auto object = resolve(handle, code);
  require(&object->context() == &context, CL_INVALID_CONTEXT, "the {} belongs to another context",
          HandleTraits<HandleType>::name);
  return object;
}

inline Ref<MemoryObject> resolveBuffer(const Context &context, cl_mem handle) {
  Ref<MemoryObject> memory = resolveIn(context, handle);
  require(memory->isBuffer(), CL_INVALID_MEM_OBJECT, "the memory object is not a buffer");
  return memory;
}

inline Image &asImage(MemoryObject &memory) {
  require(memory.isImage(), CL_INVALID_MEM_OBJECT, "the memory object is not an image");
  return static_cast<Image &>(memory);
}

inline Pipe &asPipe(MemoryObject &memory) {
  require(memory.type() == CL_MEM_OBJECT_PIPE, CL_INVALID_MEM_OBJECT, "the memory object is not a pipe");
  return static_cast<Pipe &>(memory);
}

inline Ref<Image> resolveImage(const Context &context, cl_mem handle) { return asImage(*resolveIn(context, handle)); }

/// Null for null.
template <class HandleType> HandleType handleOf(ObjectOf<HandleType> *object) {
  return object ? reinterpret_cast<HandleType>(object->handle(&dispatchTable())) : nullptr;
}

inline std::vector<cl_device_id> handlesOf(const Devices &devices) {
  std::vector<cl_device_id> handles(devices.size());
  std::ranges::transform(devices, handles.begin(), handleOf<cl_device_id>);
  return handles;
}

/// Gives the application a reference.
template <class HandleType> HandleType publish(const Ref<ObjectOf<HandleType>> &object) {
  auto handle = handleOf<HandleType>(object.get());
  object->retain();
  return handle;
}

} // namespace weft
