// Commands that move the bytes of buffers.
#include "CL/api/checks.h"
#include "CL/api/guard.h"

#include <bit>

using namespace weft;

namespace {

/// One side of a `*Rect` call. A pitch of zero means no gaps.
Region rectangle(const size_t *origin, const size_t *extent, size_t rowPitch, size_t slicePitch) {
  require(origin && extent, CL_INVALID_VALUE, "an origin or the region is null");
  require(extent[0] && extent[1] && extent[2], CL_INVALID_VALUE, "the region is empty");
  if (!rowPitch) rowPitch = extent[0];
  require(rowPitch >= extent[0], CL_INVALID_VALUE, "rows of {} bytes do not fit a pitch of {}", extent[0], rowPitch);
  uint64_t sliceBytes = saturatingMultiply(extent[1], rowPitch);
  if (!slicePitch) slicePitch = sliceBytes;
  require(slicePitch >= sliceBytes && slicePitch % rowPitch == 0, CL_INVALID_VALUE,
          "a slice pitch of {} is not a whole number of at least {} rows of {} bytes", slicePitch, extent[1], rowPitch);
  uint64_t row = saturatingAdd(saturatingMultiply(origin[2], slicePitch), saturatingMultiply(origin[1], rowPitch));
  return {saturatingAdd(row, origin[0]), {extent[0], extent[1], extent[2]}, rowPitch, slicePitch};
}

/// A region that is known to lie inside a buffer of the queue's context.
struct BufferRegion {
  BufferRegion(const Queue &queue, cl_mem handle, const Region &region)
      : buffer(resolveIn(queue.context(), handle)), region(region) {
    require(region.bounds().end <= buffer->size(), CL_INVALID_VALUE,
            "the region from byte {} to byte {} does not fit in a buffer of {}", region.start, region.bounds().end,
            buffer->size());
  }

  driver::Endpoint useIn(Work &work, const Queue &queue, Access access) const {
    return work.use(*buffer, queue.device(), region, access);
  }

  Ref<Buffer> buffer;
  Region region;
};

driver::Endpoint hostEndpoint(const void *pointer, const Region &region) {
  auto address = reinterpret_cast<uintptr_t>(pointer);
  require(pointer, CL_INVALID_VALUE, "the host pointer is null");
  require(saturatingAdd(address, region.bounds().end) != overflowed, CL_INVALID_VALUE,
          "the host region reaches past the end of memory");
  return {driver::AddressSpace::Host, region.shifted(address)};
}

void checkHostMayRead(const Buffer &buffer) {
  require(!(buffer.flags() & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS)), CL_INVALID_OPERATION,
          "the buffer's flags forbid the host to read it");
}

void checkHostMayWrite(const Buffer &buffer) {
  require(!(buffer.flags() & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)), CL_INVALID_OPERATION,
          "the buffer's flags forbid the host to write it");
}

Work checkedRead(const Queue &queue, const BufferRegion &source, const driver::Endpoint &target) {
  checkHostMayRead(*source.buffer);
  Work work;
  work.command.emplace<driver::Copy>(driver::Copy{source.useIn(work, queue, Access::Read), target});
  return work;
}

Work checkedWrite(const Queue &queue, const driver::Endpoint &source, const BufferRegion &target) {
  checkHostMayWrite(*target.buffer);
  Work work;
  work.command.emplace<driver::Copy>(driver::Copy{source, target.useIn(work, queue, Access::Overwrite)});
  return work;
}

Work checkedCopy(const Queue &queue, const BufferRegion &source, const BufferRegion &target) {
  require(!source.buffer->overlaps(source.region, *target.buffer, target.region), CL_MEM_COPY_OVERLAP,
          "the source and the destination overlap");
  Work work;
  work.command.emplace<driver::Copy>(
      driver::Copy{source.useIn(work, queue, Access::Read), target.useIn(work, queue, Access::Overwrite)});
  return work;
}

Work checkedFill(const Queue &queue, const BufferRegion &target, const void *pattern, size_t patternSize) {
  require(pattern, CL_INVALID_VALUE, "the pattern is null");
  require(std::has_single_bit(patternSize) && patternSize <= driver::Fill::maxPatternSize, CL_INVALID_VALUE,
          "the pattern's size, {}, is not a power of two up to {}", patternSize, driver::Fill::maxPatternSize);
  require(target.region.start % patternSize == 0 && target.region.extent[0] % patternSize == 0, CL_INVALID_VALUE,
          "the offset and the size must be multiples of the pattern's size, {}", patternSize);
  Work work;
  driver::Fill fill{.target = target.useIn(work, queue, Access::Overwrite), .patternSize = patternSize};
  std::copy_n(static_cast<const std::byte *>(pattern), patternSize, fill.pattern.begin());
  work.command.emplace<driver::Fill>(fill);
  return work;
}

Access mappingAccess(const Buffer &buffer, cl_map_flags flags) {
  require(flags == CL_MAP_WRITE_INVALIDATE_REGION || !(flags & ~(CL_MAP_READ | CL_MAP_WRITE)), CL_INVALID_VALUE,
          "{:#x} is not a valid set of map flags", flags);
  if (flags & CL_MAP_READ) checkHostMayRead(buffer);
  if (flags & ~CL_MAP_READ) checkHostMayWrite(buffer);
  if (flags == CL_MAP_WRITE_INVALIDATE_REGION) return Access::Overwrite;
  return flags == CL_MAP_READ ? Access::Read : Access::Write;
}

} // namespace

cl_int clEnqueueReadBuffer(cl_command_queue handle, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
                           void *pointer, cl_uint waitCount, const cl_event *waits, cl_event *event) {
  return guard(handle, [&](Queue &queue) {
    BufferRegion source(queue, buffer, Region::linear(offset, size));
    enqueue(queue, CL_COMMAND_READ_BUFFER, checkedRead(queue, source, hostEndpoint(pointer, Region::linear(0, size))),
            {waitCount, waits, event, blocking});
  });
}

cl_int clEnqueueWriteBuffer(cl_command_queue handle, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
                            const void *pointer, cl_uint waitCount, const cl_event *waits, cl_event *event) {
  return guard(handle, [&](Queue &queue) {
    BufferRegion target(queue, buffer, Region::linear(offset, size));
    enqueue(queue, CL_COMMAND_WRITE_BUFFER, checkedWrite(queue, hostEndpoint(pointer, Region::linear(0, size)), target),
            {waitCount, waits, event, blocking});
  });
}

cl_int clEnqueueCopyBuffer(cl_command_queue handle, cl_mem sourceBuffer, cl_mem targetBuffer, size_t sourceOffset,
                           size_t targetOffset, size_t size, cl_uint waitCount, const cl_event *waits,
                           cl_event *event) {
  return guard(handle, [&](Queue &queue) {
    BufferRegion source(queue, sourceBuffer, Region::linear(sourceOffset, size));
    BufferRegion target(queue, targetBuffer, Region::linear(targetOffset, size));
    enqueue(queue, CL_COMMAND_COPY_BUFFER, checkedCopy(queue, source, target), {waitCount, waits, event});
  });
}

cl_int clEnqueueReadBufferRect(cl_command_queue handle, cl_mem buffer, cl_bool blocking, const size_t *bufferOrigin,
                               const size_t *hostOrigin, const size_t *extent, size_t bufferRowPitch,
                               size_t bufferSlicePitch, size_t hostRowPitch, size_t hostSlicePitch, void *pointer,
                               cl_uint waitCount, const cl_event *waits, cl_event *event) {
  return guard(handle, [&](Queue &queue) {
    BufferRegion source(queue, buffer, rectangle(bufferOrigin, extent, bufferRowPitch, bufferSlicePitch));
    driver::Endpoint target = hostEndpoint(pointer, rectangle(hostOrigin, extent, hostRowPitch, hostSlicePitch));
    enqueue(queue, CL_COMMAND_READ_BUFFER_RECT, checkedRead(queue, source, target),
            {waitCount, waits, event, blocking});
  });
}

cl_int clEnqueueWriteBufferRect(cl_command_queue handle, cl_mem buffer, cl_bool blocking, const size_t *bufferOrigin,
                                const size_t *hostOrigin, const size_t *extent, size_t bufferRowPitch,
                                size_t bufferSlicePitch, size_t hostRowPitch, size_t hostSlicePitch,
                                const void *pointer, cl_uint waitCount, const cl_event *waits, cl_event *event) {
  return guard(handle, [&](Queue &queue) {
    BufferRegion target(queue, buffer, rectangle(bufferOrigin, extent, bufferRowPitch, bufferSlicePitch));
    driver::Endpoint source = hostEndpoint(pointer, rectangle(hostOrigin, extent, hostRowPitch, hostSlicePitch));
    enqueue(queue, CL_COMMAND_WRITE_BUFFER_RECT, checkedWrite(queue, source, target),
            {waitCount, waits, event, blocking});
  });
}

cl_int clEnqueueCopyBufferRect(cl_command_queue handle, cl_mem sourceBuffer, cl_mem targetBuffer,
                               const size_t *sourceOrigin, const size_t *targetOrigin, const size_t *extent,
                               size_t sourceRowPitch, size_t sourceSlicePitch, size_t targetRowPitch,
                               size_t targetSlicePitch, cl_uint waitCount, const cl_event *waits, cl_event *event) {
  return guard(handle, [&](Queue &queue) {
    BufferRegion source(queue, sourceBuffer, rectangle(sourceOrigin, extent, sourceRowPitch, sourceSlicePitch));
    BufferRegion target(queue, targetBuffer, rectangle(targetOrigin, extent, targetRowPitch, targetSlicePitch));
    require(sourceBuffer != targetBuffer || (source.region.rowPitch == target.region.rowPitch &&
                                             source.region.slicePitch == target.region.slicePitch),
            CL_INVALID_VALUE, "a copy within one buffer needs the same pitches on both sides");
    enqueue(queue, CL_COMMAND_COPY_BUFFER_RECT, checkedCopy(queue, source, target), {waitCount, waits, event});
  });
}

cl_int clEnqueueFillBuffer(cl_command_queue handle, cl_mem buffer, const void *pattern, size_t patternSize,
                           size_t offset, size_t size, cl_uint waitCount, const cl_event *waits, cl_event *event) {
  return guard(handle, [&](Queue &queue) {
    BufferRegion target(queue, buffer, Region::linear(offset, size));
    enqueue(queue, CL_COMMAND_FILL_BUFFER, checkedFill(queue, target, pattern, patternSize), {waitCount, waits, event});
  });
}

// A mapping is a window on the host's copy, so the command only has to make that copy the valid one.
void *clEnqueueMapBuffer(cl_command_queue handle, cl_mem buffer, cl_bool blocking, cl_map_flags flags, size_t offset,
                         size_t size, cl_uint waitCount, const cl_event *waits, cl_event *event, cl_int *status) {
  return guard(handle, status, [&](Queue &queue) {
    BufferRegion mapped(queue, buffer, Region::linear(offset, size));
    require(size != 0, CL_INVALID_VALUE, "the region is empty");
    Access access = mappingAccess(*mapped.buffer, flags);
    Work work;
    work.uses.append({.buffer = mapped.buffer, .bytes = mapped.region.bounds(), .access = access, .onHost = true});
    void *address = mapped.buffer->addMapping(mapped.region.bounds(), flags & ~CL_MAP_READ);
    try {
      enqueue(queue, CL_COMMAND_MAP_BUFFER, std::move(work), {waitCount, waits, event, blocking});
    } catch (...) {
      mapped.buffer->removeMapping(address);
      throw;
    }
    return address;
  });
}

cl_int clEnqueueUnmapMemObject(cl_command_queue handle, cl_mem memory, void *address, cl_uint waitCount,
                               const cl_event *waits, cl_event *event) {
  return guard(handle, [&](Queue &queue) {
    Ref<Buffer> buffer = resolveIn(queue.context(), memory);
    Ordering ordering{waitCount, waits, event};
    // A bad wait list must leave the mapping in place.
    ordering.waitList(queue);
    buffer->removeMapping(address);
    // The use is empty, and keeps the mapped memory alive for the commands before this one.
    Work work;
    work.uses.append({.buffer = buffer});
    enqueue(queue, CL_COMMAND_UNMAP_MEM_OBJECT, std::move(work), ordering);
  });
}

cl_int clEnqueueMigrateMemObjects(cl_command_queue handle, cl_uint count, const cl_mem *buffers,
                                  cl_mem_migration_flags flags, cl_uint waitCount, const cl_event *waits,
                                  cl_event *event) {
  return guard(handle, [&](Queue &queue) {
    require(!(flags & ~(CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED)), CL_INVALID_VALUE,
            "{:#x} is not a valid set of migration flags", flags);
    Access access = flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED ? Access::Overwrite : Access::Read;
    Work work;
    for (cl_mem memory : requiredList(count, buffers, "memory objects")) {
      Ref<Buffer> buffer = resolveIn(queue.context(), memory);
      if (flags & CL_MIGRATE_MEM_OBJECT_HOST)
        work.uses.append({.buffer = buffer, .bytes = {0, buffer->size()}, .access = access, .onHost = true});
      else
        work.use(*buffer, queue.device(), Region::linear(0, buffer->size()), access);
    }
    enqueue(queue, CL_COMMAND_MIGRATE_MEM_OBJECTS, std::move(work), {waitCount, waits, event});
  });
}
