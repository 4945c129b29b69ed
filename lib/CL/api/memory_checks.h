// Validation that buffers, images and shared virtual memory have in common.
#pragma once

#include "CL/api/checks.h"

namespace weft {

inline constexpr cl_mem_flags kernelAccessFlags = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
inline constexpr cl_mem_flags hostAccessFlags = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
inline constexpr cl_mem_flags hostPointerFlags = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;
inline constexpr cl_mem_flags creationFlags =
    kernelAccessFlags | hostAccessFlags | hostPointerFlags | CL_MEM_IMMUTABLE_EXT;

void checkMemoryFlags(cl_mem_flags flags, cl_mem_flags allowed);

/// An object that shares the bytes of a parent takes the flags that it does not name from there, and may allow less
/// than the parent but not more.
cl_mem_flags inheritedFlags(cl_mem_flags flags, cl_mem_flags parent);

void checkHostPointer(cl_mem_flags flags, const void *hostPointer);
/// For an object that has no parent.
void checkHasContents(cl_mem_flags flags);
void checkMapFlags(cl_map_flags flags);
void checkMigrationFlags(cl_mem_migration_flags flags);

/// A region that is known to lie inside a memory object of the queue's context.
struct MemoryRegion {
  Ref<MemoryObject> memory;
  Region region;

  driver::Endpoint useIn(Work &work, const Queue &queue, Access access) const {
    return work.use(*memory, queue.device(), region, access);
  }
};

MemoryRegion bufferRegion(const Queue &queue, cl_mem handle, const Region &region);
driver::Endpoint hostEndpoint(const void *pointer, const Region &region);

Work checkedRead(const Queue &queue, const MemoryRegion &source, const driver::Endpoint &target);
Work checkedWrite(const Queue &queue, const driver::Endpoint &source, const MemoryRegion &target);
Work checkedCopy(const Queue &queue, const MemoryRegion &source, const MemoryRegion &target);

/// A fill that lacks only its target, which will have the start and extent of `region`.
driver::Fill checkedPattern(const Region &region, const void *pattern, size_t patternSize);
Work checkedFill(const Queue &queue, const MemoryRegion &target, const void *pattern, size_t patternSize);

/// Throws if the object cannot be mapped so.
Access mappingAccess(const MemoryObject &memory, cl_map_flags flags);

/// Returns the address of the mapping.
void *enqueueMap(Queue &queue, cl_command_type type, const MemoryRegion &mapped, cl_map_flags flags,
                 const Ordering &ordering);

} // namespace weft
