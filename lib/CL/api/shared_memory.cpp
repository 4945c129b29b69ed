// Shared virtual memory. Unless a device copies it, mapping only has to take its place in the queue.
#include "CL/api/shared_memory.h"

#include "CL/api/memory_checks.h"
#include "CL/api/recording.h"

#include <bit>

using namespace weft;

namespace {

using FreeFunction = void(CL_CALLBACK *)(cl_command_queue, cl_uint, void **, void *);

void requireSharedMemoryOn(const Queue &queue) {
  require(queue.device().capabilities().sharedVirtualMemory != 0, CL_INVALID_OPERATION,
          "the device does not support shared virtual memory");
}

void checkAllocationFlags(const Context &context, cl_svm_mem_flags flags) {
  checkMemoryFlags(flags, kernelAccessFlags | CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS);
  require(flags & CL_MEM_SVM_FINE_GRAIN_BUFFER || !(flags & CL_MEM_SVM_ATOMICS), CL_INVALID_VALUE,
          "only fine-grained memory can have atomics");
  cl_device_svm_capabilities needed = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER |
                                      (flags & CL_MEM_SVM_FINE_GRAIN_BUFFER ? CL_DEVICE_SVM_FINE_GRAIN_BUFFER : 0) |
                                      (flags & CL_MEM_SVM_ATOMICS ? CL_DEVICE_SVM_ATOMICS : 0);
  require(context.largest([&](const driver::Capabilities &device) { return !(needed & ~device.sharedVirtualMemory); }),
          CL_INVALID_OPERATION, "no device supports shared virtual memory with the flags {:#x}", flags);
}

/// The state of a command that frees memory.
struct Freeing {
  cl_command_queue queue;
  Context *context;
  std::vector<void *> pointers;
  FreeFunction function;
  void *userData;

  static void run(void *state) {
    auto &[queue, context, pointers, function, userData] = *static_cast<Freeing *>(state);
    if (function) return function(queue, pointers.size(), pointers.data(), userData);
    for (void *pointer : pointers) context->sharedMemory().free(pointer);
  }
};

/// Empty unless the bytes are shared virtual memory that a device copies.
MemoryRegion copiedRegion(const Queue &queue, const void *pointer, size_t size) {
  const SharedMemory &shared = queue.context().sharedMemory();
  auto [block, offset] = shared.copiesAt(reinterpret_cast<uintptr_t>(pointer));
  size_t room = block ? shared.bytesFrom(pointer) : 0;
  if (!room) return {};
  require(size <= room, CL_INVALID_VALUE, "the {} bytes at {} reach past the end of their block", size, pointer);
  return {std::move(block), Region::linear(offset, size)};
}

/// Where the queue's device finds the bytes.
driver::Endpoint useShared(Work &work, const Queue &queue, const void *pointer, size_t size, Access access) {
  MemoryRegion copied = copiedRegion(queue, pointer, size);
  return copied.memory ? copied.useIn(work, queue, access) : hostEndpoint(pointer, Region::linear(0, size));
}

} // namespace

Work weft::copyShared(const Queue &queue, void *target, const void *source, size_t size) {
  requireSharedMemoryOn(queue);
  Work work;
  driver::Copy copy{useShared(work, queue, source, size, Access::Read),
                    useShared(work, queue, target, size, Access::Overwrite)};
  require(!copy.source.region.overlaps(copy.target.region), CL_MEM_COPY_OVERLAP,
          "the source and the destination overlap");
  work.command.emplace<driver::Copy>(copy);
  return work;
}

Work weft::fillShared(const Queue &queue, void *pointer, const void *pattern, size_t patternSize, size_t size) {
  requireSharedMemoryOn(queue);
  Work work{.command = checkedPattern(hostEndpoint(pointer, Region::linear(0, size)).region, pattern, patternSize)};
  std::get<driver::Fill>(work.command).target = useShared(work, queue, pointer, size, Access::Overwrite);
  return work;
}

void *clSVMAlloc(cl_context handle, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
  return guard(handle, nullptr, [&](Context &context) {
    checkAllocationFlags(context, flags);
    for (const Device *device : context.devices())
      require(size && size <= device->capabilities().maxAllocationBytes, CL_INVALID_BUFFER_SIZE,
              "shared virtual memory has 1 to {} bytes, not {}", device->capabilities().maxAllocationBytes, size);
    require(std::popcount(alignment) <= 1, CL_INVALID_VALUE, "the alignment {} is not a power of two", alignment);
    return context.sharedMemory().allocate(size, alignment, flags & CL_MEM_SVM_FINE_GRAIN_BUFFER);
  });
}

void clSVMFree(cl_context handle, void *pointer) {
  guard(handle, [&](Context &context) { context.sharedMemory().free(pointer); });
}

cl_int clEnqueueSVMFree(cl_command_queue handle, cl_uint count, void **pointers, FreeFunction function, void *userData,
                        cl_uint waitCount, const cl_event *waits, cl_event *event) {
  return guard(handle, [&](Queue &queue) {
    requireSharedMemoryOn(queue);
    std::span<void *> list = optionalList(count, pointers, "pointers");
    for (void *pointer : list)
      if (!function) queue.context().sharedMemory().requireBlock(pointer);
    auto state =
        std::make_shared<Freeing>(Freeing{handle, &queue.context(), {list.begin(), list.end()}, function, userData});
    enqueue(queue, CL_COMMAND_SVM_FREE, {.command = driver::HostCall{Freeing::run, state.get()}, .state = state},
            {waitCount, waits, event});
  });
}

cl_int clEnqueueSVMMemcpy(cl_command_queue handle, cl_bool blocking, void *target, const void *source, size_t size,
                          cl_uint waitCount, const cl_event *waits, cl_event *event) {
  return guard(handle, [&](Queue &queue) {
    enqueue(queue, CL_COMMAND_SVM_MEMCPY, copyShared(queue, target, source, size), {waitCount, waits, event, blocking});
  });
}

cl_int extension::clCommandSVMMemcpyKHR(CL_WEFT_RECORD_TO, void *target, const void *source, size_t size,
                                        CL_WEFT_RECORD_AFTER) {
  return record(WEFT_RECORDING, CL_COMMAND_SVM_MEMCPY,
                [&](const Queue &on) { return copyShared(on, target, source, size); });
}

cl_int clEnqueueSVMMemFill(cl_command_queue handle, void *pointer, const void *pattern, size_t patternSize, size_t size,
                           cl_uint waitCount, const cl_event *waits, cl_event *event) {
  return guard(handle, [&](Queue &queue) {
    enqueue(queue, CL_COMMAND_SVM_MEMFILL, fillShared(queue, pointer, pattern, patternSize, size),
            {waitCount, waits, event});
  });
}

cl_int extension::clCommandSVMMemFillKHR(CL_WEFT_RECORD_TO, void *pointer, const void *pattern, size_t patternSize,
                                         size_t size, CL_WEFT_RECORD_AFTER) {
  return record(WEFT_RECORDING, CL_COMMAND_SVM_MEMFILL,
                [&](const Queue &on) { return fillShared(on, pointer, pattern, patternSize, size); });
}

cl_int clEnqueueSVMMap(cl_command_queue handle, cl_bool blocking, cl_map_flags flags, void *pointer, size_t size,
                       cl_uint waitCount, const cl_event *waits, cl_event *event) {
  return guard(handle, [&](Queue &queue) {
    requireSharedMemoryOn(queue);
    require(pointer && size, CL_INVALID_VALUE, "the region is null or empty");
    checkMapFlags(flags);
    Ordering ordering{waitCount, waits, event, blocking};
    if (auto start = reinterpret_cast<uintptr_t>(pointer); flags != CL_MAP_READ)
      driver::exposeToHost({start, saturatingAdd(start, size)});
    if (MemoryRegion copied = copiedRegion(queue, pointer, size); copied.memory)
      enqueueMap(queue, CL_COMMAND_SVM_MAP, copied, flags, ordering);
    else
      enqueue(queue, CL_COMMAND_SVM_MAP, {}, ordering);
  });
}

cl_int clEnqueueSVMUnmap(cl_command_queue handle, void *pointer, cl_uint waitCount, const cl_event *waits,
                         cl_event *event) {
  return guard(handle, [&](Queue &queue) {
    requireSharedMemoryOn(queue);
    require(pointer, CL_INVALID_VALUE, "the pointer is null");
    Ordering ordering{waitCount, waits, event};
    Work work;
    if (Ref<MemoryObject> block = copiedRegion(queue, pointer, 0).memory) {
      // A bad wait list must leave the mapping in place.
      ordering.waitList(queue);
      // A kernel that used another part of the block has claimed all of it meanwhile.
      if (auto [region, writes] = block->removeMapping(pointer); writes)
        work.useOnHost(*block, region, Access::Overwrite);
    }
    enqueue(queue, CL_COMMAND_SVM_UNMAP, std::move(work), ordering);
  });
}

cl_int clEnqueueSVMMigrateMem(cl_command_queue handle, cl_uint count, const void **pointers, const size_t *sizes,
                              cl_mem_migration_flags flags, cl_uint waitCount, const cl_event *waits, cl_event *event) {
  return guard(handle, [&](Queue &queue) {
    requireSharedMemoryOn(queue);
    requiredList(count, pointers, "pointers");
    checkMigrationFlags(flags);
    const SharedMemory &shared = queue.context().sharedMemory();
    driver::Marker hint{.isForHost = bool(flags & CL_MIGRATE_MEM_OBJECT_HOST)};
    for (cl_uint index = 0; index < count; ++index) {
      const auto start = reinterpret_cast<uintptr_t>(pointers[index]);
      const size_t size = sizes ? sizes[index] : 0;
      require(size <= shared.bytesFrom(pointers[index]), CL_INVALID_VALUE,
              "the {} bytes at {} are not inside a block of shared virtual memory", size, pointers[index]);
      // No size stands for the whole block.
      if (std::optional<Interval> block = shared.blockAt(start))
        hint.migrated.push_back(size ? Interval{start, start + size} : *block);
    }
    enqueue(queue, CL_COMMAND_SVM_MIGRATE_MEM, {.command = std::move(hint)}, {waitCount, waits, event});
  });
}
