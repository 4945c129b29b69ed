// Buffers, and the calls that apply to every memory object.
#include "CL/api/answer.h"
#include "CL/api/external_memory.h"
#include "CL/api/guard.h"
#include "CL/api/memory_checks.h"
#include "CL/api/tensor_checks.h"

#include <bit>

using namespace weft;

namespace {

cl_mem createBuffer(Context &context, const cl_mem_properties *list, cl_mem_flags flags, size_t size,
                    void *hostPointer) {
  // Programs written for PoCL pass the property's name among the flags.
  constexpr cl_mem_flags addressFlags = CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT;
  bool hasAddresses = (flags & addressFlags) == addressFlags;
  checkMemoryFlags(hasAddresses ? flags & ~addressFlags : flags, creationFlags);
  std::optional<Tensor> tensor;
  MemoryImport imported(context);
  auto properties = imported.readProperties(list, [&](cl_mem_properties name, cl_mem_properties value) {
    if (name == CL_MEM_TENSOR_EXP) {
      tensor = checkedTensor(std::bit_cast<const cl_tensor_desc_exp *>(value));
      return;
    }
    require(name == CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT && value <= CL_TRUE, CL_INVALID_PROPERTY,
            "{:#x} with the value {:#x} is not a property of buffers", name, value);
    hasAddresses |= value == CL_TRUE;
  });
  if (tensor) {
    if (!size) size = tensor->bytes();
    require(size >= tensor->bytes(), CL_INVALID_BUFFER_SIZE, "the tensor needs {} bytes, not {}", tensor->bytes(),
            size);
  }
  cl_ulong limit = context.largest(&driver::Capabilities::maxAllocationBytes);
  require(size && size <= limit, CL_INVALID_BUFFER_SIZE, "a buffer has 1 to {} bytes, not {}", limit, size);
  Ref<MemoryObject> file = imported ? imported.map(flags, hostPointer, size) : Ref<MemoryObject>();
  if (!file) checkHasContents(flags);
  checkHostPointer(flags, hostPointer);
  size_t shared = flags & CL_MEM_USE_HOST_PTR ? context.sharedMemory().bytesFrom(hostPointer) : 0;
  require(!shared || size <= shared, CL_INVALID_BUFFER_SIZE, "the shared virtual memory has {} bytes, not {}", shared,
          size);
  for (const Device *device : context.devices())
    require(!hasAddresses || device->capabilities().deviceAddresses, CL_INVALID_OPERATION,
            "buffers have no fixed address on {}", device->capabilities().name);
  if (!flags) flags = CL_MEM_READ_WRITE;
  auto [block, offset] = context.sharedMemory().copiesAt(shared ? reinterpret_cast<uintptr_t>(hostPointer) : 0);
  if (file) block = std::move(file), offset = 0;
  auto buffer = block
                    ? makeRef<MemoryObject>(*block, flags, Interval{offset, offset + size}, std::move(properties),
                                            MemoryObject::Kinship::Hidden)
                    : makeRef<MemoryObject>(context, flags, size, givenBytes(hostPointer, size), std::move(properties));
  if (hasAddresses) buffer->fixAddresses();
  if (tensor) buffer->setTensor(std::move(*tensor));
  imported.finish(*buffer);
  return publish<cl_mem>(buffer);
}

Ref<MemoryObject> createSubBuffer(MemoryObject &parent, cl_mem_flags flags, size_t origin, size_t size) {
  require(saturatingAdd(origin, size) <= parent.size(), CL_INVALID_VALUE,
          "{} bytes at offset {} do not fit in a buffer of {}", size, origin, parent.size());
  require(size != 0, CL_INVALID_BUFFER_SIZE, "the region is empty");
  cl_uint alignment = parent.context().largest(&driver::Capabilities::originAlignment);
  require(origin % alignment == 0, CL_MISALIGNED_SUB_BUFFER_OFFSET, "the origin {} is not a multiple of {}", origin,
          alignment);
  return makeRef<MemoryObject>(parent, flags, Interval{origin, origin + size});
}

Ref<MemoryObject> createView(MemoryObject &parent, cl_mem_flags flags, const cl_tensor_view_exp &given) {
  Tensor tensor = checkedTensor(given.tensor_desc, "the view");
  Ref<MemoryObject> view = createSubBuffer(parent, flags, given.origin, tensor.bytes());
  view->setTensor(std::move(tensor));
  return view;
}

bool usesSharedMemory(const MemoryObject &memory) {
  return memory.isBuffer() && memory.flags() & CL_MEM_USE_HOST_PTR &&
         memory.context().sharedMemory().bytesFrom(memory.host());
}

} // namespace

cl_mem clCreateBuffer(cl_context handle, cl_mem_flags flags, size_t size, void *hostPointer, cl_int *status) {
  return guard(handle, status,
               [&](Context &context) { return createBuffer(context, nullptr, flags, size, hostPointer); });
}

cl_mem clCreateBufferWithProperties(cl_context handle, const cl_mem_properties *properties, cl_mem_flags flags,
                                    size_t size, void *hostPointer, cl_int *status) {
  return guard(handle, status,
               [&](Context &context) { return createBuffer(context, properties, flags, size, hostPointer); });
}

cl_mem clCreateSubBuffer(cl_mem handle, cl_mem_flags flags, cl_buffer_create_type type, const void *info,
                         cl_int *status) {
  return guard(handle, status, [&](MemoryObject &parent) {
    require(parent.isBuffer() && !parent.parent(), CL_INVALID_MEM_OBJECT, "only a whole buffer can have sub-buffers");
    flags = inheritedFlags(flags, parent.flags());
    if (type == CL_BUFFER_CREATE_TYPE_TENSOR_VIEW_EXP && info)
      return publish<cl_mem>(createView(parent, flags, *static_cast<const cl_tensor_view_exp *>(info)));
    require(type == CL_BUFFER_CREATE_TYPE_REGION && info, CL_INVALID_VALUE, "a sub-buffer needs a region or a view");
    auto [origin, size] = *static_cast<const cl_buffer_region *>(info);
    return publish<cl_mem>(createSubBuffer(parent, flags, origin, size));
  });
}

cl_int clRetainMemObject(cl_mem handle) { return retain(handle); }

cl_int clReleaseMemObject(cl_mem handle) { return release(handle); }

cl_int clSetMemObjectDestructorCallback(cl_mem handle, void(CL_CALLBACK *notify)(cl_mem, void *), void *userData) {
  return guard(handle, [&](MemoryObject &memory) {
    requireCallback(notify);
    memory.destructorCallbacks().add([=] { notify(handle, userData); });
  });
}

cl_int extension::clSetContentSizeBufferPoCL(cl_mem handle, cl_mem sizeHandle) {
  return guard(handle, [&](MemoryObject &buffer) {
    Ref<MemoryObject> size = resolveIn(buffer.context(), sizeHandle);
    require(buffer.isBuffer() && size->isBuffer(), CL_INVALID_VALUE, "both memory objects must be buffers");
    require(size->size() >= sizeof(cl_ulong), CL_INVALID_VALUE, "a buffer of {} bytes cannot hold a size",
            size->size());
    buffer.setContentSize(*size);
  });
}

cl_int clGetMemObjectInfo(cl_mem handle, cl_mem_info name, size_t capacity, void *value, size_t *size) {
  return guard(handle, [&](MemoryObject &memory) {
    Answer answer(capacity, value, size);
    switch (name) {
    case CL_MEM_TYPE: return answer.set<cl_mem_object_type>(memory.type());
    case CL_MEM_FLAGS: return answer.set<cl_mem_flags>(memory.flags());
    case CL_MEM_SIZE: return answer.set<size_t>(memory.size());
    case CL_MEM_HOST_PTR: return answer.set<void *>(memory.flags() & CL_MEM_USE_HOST_PTR ? memory.host() : nullptr);
    case CL_MEM_MAP_COUNT: return answer.set<cl_uint>(memory.mappingCount());
    case CL_MEM_REFERENCE_COUNT: return answer.set<cl_uint>(memory.referenceCount());
    case CL_MEM_CONTEXT: return answer.set<cl_context>(handleOf<cl_context>(&memory.context()));
    case CL_MEM_ASSOCIATED_MEMOBJECT: return answer.set<cl_mem>(handleOf<cl_mem>(memory.parent()));
    case CL_MEM_OFFSET: return answer.set<size_t>(memory.origin());
    case CL_MEM_USES_SVM_POINTER: return answer.set<cl_bool>(usesSharedMemory(memory));
    case CL_MEM_PROPERTIES: return answer.setArray<cl_mem_properties>(memory.properties());
    case CL_MEM_DEVICE_ADDRESS_EXT:
      require(!memory.addresses().empty(), CL_INVALID_OPERATION, "the buffer was not made with a fixed address");
      return answer.setArray<cl_ulong>(memory.addresses());
    default: unknownQuery(name);
    }
  });
}
