#include "CL/api/answer.h"
#include "CL/api/checks.h"
#include "CL/api/guard.h"

#include <bit>

using namespace weft;

namespace {

constexpr cl_mem_flags kernelAccess = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
constexpr cl_mem_flags hostAccess = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
constexpr cl_mem_flags hostPointerFlags = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

void checkFlags(cl_mem_flags flags, cl_mem_flags allowed) {
  require(!(flags & ~allowed), CL_INVALID_VALUE, "the memory flags {:#x} are not allowed here", flags & ~allowed);
  require(std::popcount(flags & kernelAccess) <= 1 && std::popcount(flags & hostAccess) <= 1 &&
              (!(flags & CL_MEM_USE_HOST_PTR) || (flags & hostPointerFlags) == CL_MEM_USE_HOST_PTR),
          CL_INVALID_VALUE, "the memory flags {:#x} contradict each other", flags);
}

/// A sub-buffer takes what it does not name from its parent, and may allow less than the parent but not more.
cl_mem_flags subBufferFlags(cl_mem_flags flags, cl_mem_flags parent) {
  checkFlags(flags, kernelAccess | hostAccess);
  for (cl_mem_flags group : {kernelAccess, hostAccess, hostPointerFlags})
    if (!(flags & group)) flags |= parent & group;
  cl_mem_flags restrictions = parent & (CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY | hostAccess);
  cl_mem_flags kept = flags & CL_MEM_HOST_NO_ACCESS ? flags | hostAccess : flags;
  require(!(restrictions & ~kept), CL_INVALID_VALUE, "the flags {:#x} allow more than the parent's, {:#x}", flags,
          parent);
  return flags;
}

cl_mem createBuffer(Context &context, const cl_mem_properties *list, cl_mem_flags flags, size_t size,
                    void *hostPointer) {
  auto properties = readProperties(list, CL_INVALID_PROPERTY, [](cl_mem_properties name, cl_mem_properties) {
    fail(CL_INVALID_PROPERTY, "{:#x} is not a buffer property", name);
  });
  checkFlags(flags, kernelAccess | hostAccess | hostPointerFlags);
  cl_ulong limit = 0;
  for (const Device *device : context.devices()) limit = std::max(limit, device->capabilities().maxAllocationBytes);
  require(size && size <= limit, CL_INVALID_BUFFER_SIZE, "a buffer has 1 to {} bytes, not {}", limit, size);
  require(bool(flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) == (hostPointer != nullptr), CL_INVALID_HOST_PTR,
          "a host pointer must be given exactly when the flags use or copy one");
  return publish<cl_mem>(
      makeRef<Buffer>(context, flags ? flags : CL_MEM_READ_WRITE, size, hostPointer, std::move(properties)));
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
  return guard(handle, status, [&](Buffer &parent) {
    require(!parent.parent(), CL_INVALID_MEM_OBJECT, "a sub-buffer cannot have sub-buffers");
    flags = subBufferFlags(flags, parent.flags());
    require(type == CL_BUFFER_CREATE_TYPE_REGION && info, CL_INVALID_VALUE, "a sub-buffer needs a region");
    auto [origin, size] = *static_cast<const cl_buffer_region *>(info);
    require(saturatingAdd(origin, size) <= parent.size(), CL_INVALID_VALUE,
            "{} bytes at offset {} do not fit in a buffer of {}", size, origin, parent.size());
    require(size != 0, CL_INVALID_BUFFER_SIZE, "the region is empty");
    require(origin % Buffer::alignment == 0, CL_MISALIGNED_SUB_BUFFER_OFFSET, "the origin {} is not a multiple of {}",
            origin, Buffer::alignment);
    return publish<cl_mem>(makeRef<Buffer>(parent, flags, Interval{origin, origin + size}));
  });
}

cl_int clRetainMemObject(cl_mem handle) { return retain(handle); }

cl_int clReleaseMemObject(cl_mem handle) { return release(handle); }

cl_int clSetMemObjectDestructorCallback(cl_mem handle, void(CL_CALLBACK *notify)(cl_mem, void *), void *userData) {
  return guard(handle, [&](Buffer &buffer) {
    requireCallback(notify);
    buffer.destructorCallbacks().add([=] { notify(handle, userData); });
  });
}

cl_int clGetMemObjectInfo(cl_mem handle, cl_mem_info name, size_t capacity, void *value, size_t *size) {
  return guard(handle, [&](Buffer &buffer) {
    Answer answer(capacity, value, size);
    switch (name) {
    case CL_MEM_TYPE: return answer.set<cl_mem_object_type>(CL_MEM_OBJECT_BUFFER);
    case CL_MEM_FLAGS: return answer.set<cl_mem_flags>(buffer.flags());
    case CL_MEM_SIZE: return answer.set<size_t>(buffer.size());
    case CL_MEM_HOST_PTR: return answer.set<void *>(buffer.flags() & CL_MEM_USE_HOST_PTR ? buffer.host() : nullptr);
    case CL_MEM_MAP_COUNT: return answer.set<cl_uint>(buffer.mappingCount());
    case CL_MEM_REFERENCE_COUNT: return answer.set<cl_uint>(buffer.referenceCount());
    case CL_MEM_CONTEXT: return answer.set<cl_context>(handleOf<cl_context>(&buffer.context()));
    case CL_MEM_ASSOCIATED_MEMOBJECT: return answer.set<cl_mem>(handleOf<cl_mem>(buffer.parent()));
    case CL_MEM_OFFSET: return answer.set<size_t>(buffer.origin());
    case CL_MEM_USES_SVM_POINTER: return answer.set<cl_bool>(CL_FALSE);
    case CL_MEM_PROPERTIES: return answer.setArray<cl_mem_properties>(buffer.properties());
    default: unknownQuery(name);
    }
  });
}

cl_int clGetSupportedImageFormats(cl_context handle, cl_mem_flags flags, cl_mem_object_type type, cl_uint capacity,
                                  cl_image_format *formats, cl_uint *count) {
  return guard(handle, [&](Context &) {
    checkFlags(flags, kernelAccess | hostAccess | hostPointerFlags | CL_MEM_KERNEL_READ_AND_WRITE);
    require(type >= CL_MEM_OBJECT_IMAGE2D && type <= CL_MEM_OBJECT_IMAGE1D_BUFFER, CL_INVALID_VALUE,
            "{:#x} is not an image type", type);
    require(!formats || capacity, CL_INVALID_VALUE, "there is no room for a result");
    if (count) *count = 0;
  });
}
