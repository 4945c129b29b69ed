// cl_intel_unified_shared_memory, on the blocks of shared virtual memory.
#include "CL/api/answer.h"
#include "CL/api/guard.h"
#include "CL/api/memory_checks.h"
#include "CL/api/shared_memory.h"

#include <bit>

using namespace weft;

namespace {

cl_mem_alloc_flags_intel allocationFlags(const cl_mem_properties_intel *properties, bool mayMigrate) {
  constexpr cl_mem_alloc_flags_intel placements =
      CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL;
  cl_mem_alloc_flags_intel flags = 0;
  readProperties(properties, CL_INVALID_PROPERTY, [&](cl_mem_properties_intel name, cl_mem_properties_intel value) {
    require(name == CL_MEM_ALLOC_FLAGS_INTEL, CL_INVALID_PROPERTY, "{:#x} is not a property of an allocation", name);
    flags = value;
  });
  require(!(flags & ~(CL_MEM_ALLOC_WRITE_COMBINED_INTEL | (mayMigrate ? placements : 0))) &&
              (flags & placements) != placements,
          CL_INVALID_PROPERTY, "the flags {:#x} do not suit the allocation", flags);
  return flags;
}

void *allocate(Context &context, cl_unified_shared_memory_type_intel type, cl_device_id handle,
               const cl_mem_properties_intel *properties, size_t size, cl_uint alignment) {
  bool hasDevice = handle || type == CL_MEM_TYPE_DEVICE_INTEL;
  Devices users = hasDevice ? resolveDevices({&handle, 1}, context.devices()) : context.devices();
  std::erase_if(users, [](const Device *device) { return !device->hasUnifiedMemory(); });
  require(!users.empty(), CL_INVALID_OPERATION, "the device does not support unified shared memory");
  require(std::popcount(alignment) <= 1 && alignment <= sizeof(cl_long16), CL_INVALID_VALUE,
          "the alignment {} is not a power of two up to {}", alignment, sizeof(cl_long16));
  UnifiedUse use{type, hasDevice ? users.front() : nullptr,
                 allocationFlags(properties, type == CL_MEM_TYPE_SHARED_INTEL)};
  for (const Device *device : users)
    require(size && size <= device->capabilities().maxAllocationBytes, CL_INVALID_BUFFER_SIZE,
            "an allocation has 1 to {} bytes, not {}", device->capabilities().maxAllocationBytes, size);
  return context.sharedMemory().allocate(size, alignment, type != CL_MEM_TYPE_DEVICE_INTEL, use);
}

void requireAllocation(Context &context, const void *pointer) {
  require(context.sharedMemory().unifiedBlockAt(pointer).start == pointer, CL_INVALID_VALUE,
          "{} is not the start of unified shared memory of this context", pointer);
}

} // namespace

void *clHostMemAllocINTEL(cl_context handle, const cl_mem_properties_intel *properties, size_t size, cl_uint alignment,
                          cl_int *status) {
  return guard(handle, status, [&](Context &context) {
    return allocate(context, CL_MEM_TYPE_HOST_INTEL, nullptr, properties, size, alignment);
  });
}

void *clDeviceMemAllocINTEL(cl_context handle, cl_device_id device, const cl_mem_properties_intel *properties,
                            size_t size, cl_uint alignment, cl_int *status) {
  return guard(handle, status, [&](Context &context) {
    return allocate(context, CL_MEM_TYPE_DEVICE_INTEL, device, properties, size, alignment);
  });
}

void *clSharedMemAllocINTEL(cl_context handle, cl_device_id device, const cl_mem_properties_intel *properties,
                            size_t size, cl_uint alignment, cl_int *status) {
  return guard(handle, status, [&](Context &context) {
    return allocate(context, CL_MEM_TYPE_SHARED_INTEL, device, properties, size, alignment);
  });
}

cl_int clMemFreeINTEL(cl_context handle, void *pointer) {
  return guard(handle, [&](Context &context) {
    requireAllocation(context, pointer);
    context.sharedMemory().free(pointer);
  });
}

cl_int clMemBlockingFreeINTEL(cl_context handle, void *pointer) {
  return guard(handle, [&](Context &context) {
    requireAllocation(context, pointer);
    if (!pointer) return;
    // Any kernel may have got the pointer from memory.
    for (const WeakReference &reference : context.queues())
      if (Ref<Queue> queue = reference.lock<Queue>()) queue->drain();
    context.sharedMemory().free(pointer);
  });
}

cl_int clGetMemAllocInfoINTEL(cl_context handle, const void *pointer, cl_mem_info_intel name, size_t capacity,
                              void *value, size_t *size) {
  return guard(handle, [&](Context &context) {
    SharedMemory::UnifiedBlock block = context.sharedMemory().unifiedBlockAt(pointer);
    Answer answer(capacity, value, size);
    switch (name) {
    case CL_MEM_ALLOC_TYPE_INTEL: return answer.set<cl_unified_shared_memory_type_intel>(block.use.type);
    case CL_MEM_ALLOC_BASE_PTR_INTEL: return answer.set<const void *>(block.start);
    case CL_MEM_ALLOC_SIZE_INTEL: return answer.set<size_t>(block.size);
    case CL_MEM_ALLOC_DEVICE_INTEL: return answer.set<cl_device_id>(handleOf<cl_device_id>(block.use.device));
    case CL_MEM_ALLOC_FLAGS_INTEL: return answer.set<cl_mem_alloc_flags_intel>(block.use.flags);
    default: unknownQuery(name);
    }
  });
}

cl_int clEnqueueMemFillINTEL(cl_command_queue handle, void *pointer, const void *pattern, size_t patternSize,
                             size_t size, cl_uint waitCount, const cl_event *waits, cl_event *event) {
  return guard(handle, [&](Queue &queue) {
    enqueue(queue, CL_COMMAND_MEMFILL_INTEL, fillShared(queue, pointer, pattern, patternSize, size),
            {waitCount, waits, event});
  });
}

cl_int clEnqueueMemsetINTEL(cl_command_queue handle, void *pointer, cl_int value, size_t size, cl_uint waitCount,
                            const cl_event *waits, cl_event *event) {
  auto byte = static_cast<cl_uchar>(value);
  return clEnqueueMemFillINTEL(handle, pointer, &byte, 1, size, waitCount, waits, event);
}

cl_int clEnqueueMemcpyINTEL(cl_command_queue handle, cl_bool blocking, void *target, const void *source, size_t size,
                            cl_uint waitCount, const cl_event *waits, cl_event *event) {
  return guard(handle, [&](Queue &queue) {
    enqueue(queue, CL_COMMAND_MEMCPY_INTEL, copyShared(queue, target, source, size),
            {waitCount, waits, event, blocking});
  });
}

// The last two are hints, which only take their place in the queue.

cl_int clEnqueueMigrateMemINTEL(cl_command_queue handle, const void *pointer, size_t size, cl_mem_migration_flags flags,
                                cl_uint waitCount, const cl_event *waits, cl_event *event) {
  return guard(handle, [&](Queue &queue) {
    checkMigrationFlags(flags);
    driver::Marker hint{.isForHost = bool(flags & CL_MIGRATE_MEM_OBJECT_HOST)};
    const auto start = reinterpret_cast<uintptr_t>(pointer);
    if (size_t inBlock = std::min(size, queue.context().sharedMemory().bytesFrom(pointer)))
      hint.migrated.push_back({start, start + inBlock});
    enqueue(queue, CL_COMMAND_MIGRATEMEM_INTEL, {.command = std::move(hint)}, {waitCount, waits, event});
  });
}

cl_int clEnqueueMemAdviseINTEL(cl_command_queue handle, const void *, size_t, cl_mem_advice_intel, cl_uint waitCount,
                               const cl_event *waits, cl_event *event) {
  return guard(handle,
               [&](Queue &queue) { enqueue(queue, CL_COMMAND_MEMADVISE_INTEL, {}, {waitCount, waits, event}); });
}
