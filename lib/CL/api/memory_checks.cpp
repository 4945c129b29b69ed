#include "CL/api/memory_checks.h"

#include <bit>

namespace weft {
namespace {

void checkHostMayRead(const MemoryObject &memory) {
  require(!(memory.flags() & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS)), CL_INVALID_OPERATION,
          "the memory object's flags forbid the host to read it");
}

void checkMutable(const MemoryObject &memory) {
  require(!(memory.flags() & CL_MEM_IMMUTABLE_EXT), CL_INVALID_OPERATION, "the memory object is immutable");
}

void checkHostMayWrite(const MemoryObject &memory) {
  checkMutable(memory);
  require(!(memory.flags() & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)), CL_INVALID_OPERATION,
          "the memory object's flags forbid the host to write it");
}

} // namespace

void checkMemoryFlags(cl_mem_flags flags, cl_mem_flags allowed) {
  constexpr cl_mem_flags writingFlags = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_HOST_WRITE_ONLY;
  require(!(flags & ~allowed), CL_INVALID_VALUE, "the memory flags {:#x} are not allowed here", flags & ~allowed);
  require(std::popcount(flags & kernelAccessFlags) <= 1 && std::popcount(flags & hostAccessFlags) <= 1 &&
              (!(flags & CL_MEM_USE_HOST_PTR) || (flags & hostPointerFlags) == CL_MEM_USE_HOST_PTR) &&
              !(flags & CL_MEM_IMMUTABLE_EXT && flags & writingFlags),
          CL_INVALID_VALUE, "the memory flags {:#x} contradict each other", flags);
}

cl_mem_flags inheritedFlags(cl_mem_flags flags, cl_mem_flags parent) {
  cl_mem_flags immutability = parent & CL_MEM_IMMUTABLE_EXT;
  flags |= immutability;
  checkMemoryFlags(flags, kernelAccessFlags | hostAccessFlags | immutability);
  for (cl_mem_flags group : {kernelAccessFlags, hostAccessFlags, hostPointerFlags})
    if (!(flags & group)) flags |= parent & group;
  cl_mem_flags restrictions = parent & (CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY | hostAccessFlags);
  cl_mem_flags kept = flags & CL_MEM_HOST_NO_ACCESS ? flags | hostAccessFlags : flags;
  require(!(restrictions & ~kept), CL_INVALID_VALUE, "the flags {:#x} allow more than the parent's, {:#x}", flags,
          parent);
  return flags;
}

void checkHostPointer(cl_mem_flags flags, const void *hostPointer) {
  require(bool(flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) == (hostPointer != nullptr), CL_INVALID_HOST_PTR,
          "a host pointer must be given exactly when the flags use or copy one");
}

void checkHasContents(cl_mem_flags flags) {
  require(!(flags & CL_MEM_IMMUTABLE_EXT) || flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR), CL_INVALID_VALUE,
          "an immutable object must use or copy a host pointer");
}

void checkMapFlags(cl_map_flags flags) {
  require(flags == CL_MAP_WRITE_INVALIDATE_REGION || !(flags & ~(CL_MAP_READ | CL_MAP_WRITE)), CL_INVALID_VALUE,
          "{:#x} is not a valid set of map flags", flags);
}

void checkMigrationFlags(cl_mem_migration_flags flags) {
  require(!(flags & ~(CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED)), CL_INVALID_VALUE,
          "{:#x} is not a valid set of migration flags", flags);
}

MemoryRegion bufferRegion(const Queue &queue, cl_mem handle, const Region &region) {
  Ref<MemoryObject> buffer = resolveBuffer(queue.context(), handle);
  require(region.bounds().end <= buffer->size(), CL_INVALID_VALUE,
          "the region from byte {} to byte {} does not fit in a buffer of {}", region.start, region.bounds().end,
          buffer->size());
  return {std::move(buffer), region};
}

driver::Endpoint hostEndpoint(const void *pointer, const Region &region) {
  auto address = reinterpret_cast<uintptr_t>(pointer);
  require(pointer, CL_INVALID_VALUE, "the host pointer is null");
  require(saturatingAdd(address, region.bounds().end) != overflowed, CL_INVALID_VALUE,
          "the host region reaches past the end of memory");
  return {nullptr, region.shifted(address)};
}

Work checkedRead(const Queue &queue, const MemoryRegion &source, const driver::Endpoint &target) {
  checkHostMayRead(*source.memory);
  Work work;
  work.command.emplace<driver::Copy>(driver::Copy{source.useIn(work, queue, Access::Read), target});
  return work;
}

Work checkedWrite(const Queue &queue, const driver::Endpoint &source, const MemoryRegion &target) {
  checkHostMayWrite(*target.memory);
  Work work;
  work.command.emplace<driver::Copy>(driver::Copy{source, target.useIn(work, queue, Access::Overwrite)});
  return work;
}

Work checkedCopy(const Queue &queue, const MemoryRegion &source, const MemoryRegion &target) {
  checkMutable(*target.memory);
  require(!source.memory->overlaps(source.region, *target.memory, target.region), CL_MEM_COPY_OVERLAP,
          "the source and the destination overlap");
  Work work;
  work.command.emplace<driver::Copy>(
      driver::Copy{source.useIn(work, queue, Access::Read), target.useIn(work, queue, Access::Overwrite)});
  return work;
}

driver::Fill checkedPattern(const Region &region, const void *pattern, size_t patternSize) {
  require(pattern, CL_INVALID_VALUE, "the pattern is null");
  require(std::has_single_bit(patternSize) && patternSize <= driver::Fill::maxPatternSize, CL_INVALID_VALUE,
          "the pattern's size, {}, is not a power of two up to {}", patternSize, driver::Fill::maxPatternSize);
  require(region.start % patternSize == 0 && region.extent[0] % patternSize == 0, CL_INVALID_VALUE,
          "the start and the size must be multiples of the pattern's size, {}", patternSize);
  driver::Fill fill{.patternSize = patternSize};
  std::copy_n(static_cast<const std::byte *>(pattern), patternSize, fill.pattern.begin());
  return fill;
}

Work checkedFill(const Queue &queue, const MemoryRegion &target, const void *pattern, size_t patternSize) {
  checkMutable(*target.memory);
  Work work{.command = checkedPattern(target.region, pattern, patternSize)};
  std::get<driver::Fill>(work.command).target = target.useIn(work, queue, Access::Overwrite);
  return work;
}

Access mappingAccess(const MemoryObject &memory, cl_map_flags flags) {
  checkMapFlags(flags);
  if (flags & CL_MAP_READ) checkHostMayRead(memory);
  if (flags & ~CL_MAP_READ) checkHostMayWrite(memory);
  if (flags == CL_MAP_WRITE_INVALIDATE_REGION) return Access::Overwrite;
  return flags == CL_MAP_READ ? Access::Read : Access::Write;
}

// A mapping is a window on the host's copy, so the command only has to make that copy the valid one.
void *enqueueMap(Queue &queue, cl_command_type type, const MemoryRegion &mapped, cl_map_flags flags,
                 const Ordering &ordering) {
  Work work;
  work.useOnHost(*mapped.memory, mapped.region, mappingAccess(*mapped.memory, flags));
  void *address = mapped.memory->addMapping(mapped.region, flags & ~CL_MAP_READ);
  try {
    enqueue(queue, type, std::move(work), ordering);
  } catch (...) {
    mapped.memory->cancelMapping(mapped.region, flags & ~CL_MAP_READ);
    throw;
  }
  return address;
}

} // namespace weft
