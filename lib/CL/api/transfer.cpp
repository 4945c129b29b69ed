// Commands that move the bytes of buffers, and those that apply to every memory object.
#include "CL/api/memory_checks.h"
#include "CL/api/recording.h"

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

Work copyBuffer(const Queue &queue, cl_mem sourceBuffer, cl_mem targetBuffer, size_t sourceOffset, size_t targetOffset,
                size_t size) {
  MemoryRegion source = bufferRegion(queue, sourceBuffer, Region::linear(sourceOffset, size));
  MemoryRegion target = bufferRegion(queue, targetBuffer, Region::linear(targetOffset, size));
  return checkedCopy(queue, source, target);
}

Work copyRectangle(const Queue &queue, cl_mem sourceBuffer, cl_mem targetBuffer, const size_t *sourceOrigin,
                   const size_t *targetOrigin, const size_t *extent, size_t sourceRowPitch, size_t sourceSlicePitch,
                   size_t targetRowPitch, size_t targetSlicePitch) {
  MemoryRegion source =
      bufferRegion(queue, sourceBuffer, rectangle(sourceOrigin, extent, sourceRowPitch, sourceSlicePitch));
  MemoryRegion target =
      bufferRegion(queue, targetBuffer, rectangle(targetOrigin, extent, targetRowPitch, targetSlicePitch));
  require(sourceBuffer != targetBuffer || (source.region.rowPitch == target.region.rowPitch &&
                                           source.region.slicePitch == target.region.slicePitch),
          CL_INVALID_VALUE, "a copy within one buffer needs the same pitches on both sides");
  return checkedCopy(queue, source, target);
}

Work fillBuffer(const Queue &queue, cl_mem buffer, const void *pattern, size_t patternSize, size_t offset,
                size_t size) {
  return checkedFill(queue, bufferRegion(queue, buffer, Region::linear(offset, size)), pattern, patternSize);
}

} // namespace

cl_int clEnqueueReadBuffer(cl_command_queue handle, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
                           void *pointer, cl_uint waitCount, const cl_event *waits, cl_event *event) {
  return guard(handle, [&](Queue &queue) {
    MemoryRegion source = bufferRegion(queue, buffer, Region::linear(offset, size));
    enqueue(queue, CL_COMMAND_READ_BUFFER, checkedRead(queue, source, hostEndpoint(pointer, Region::linear(0, size))),
            {waitCount, waits, event, blocking});
  });
}

cl_int clEnqueueWriteBuffer(cl_command_queue handle, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
                            const void *pointer, cl_uint waitCount, const cl_event *waits, cl_event *event) {
  return guard(handle, [&](Queue &queue) {
    MemoryRegion target = bufferRegion(queue, buffer, Region::linear(offset, size));
    enqueue(queue, CL_COMMAND_WRITE_BUFFER, checkedWrite(queue, hostEndpoint(pointer, Region::linear(0, size)), target),
            {waitCount, waits, event, blocking});
  });
}

cl_int clEnqueueCopyBuffer(cl_command_queue handle, cl_mem sourceBuffer, cl_mem targetBuffer, size_t sourceOffset,
                           size_t targetOffset, size_t size, cl_uint waitCount, const cl_event *waits,
                           cl_event *event) {
  return guard(handle, [&](Queue &queue) {
    enqueue(queue, CL_COMMAND_COPY_BUFFER,
            copyBuffer(queue, sourceBuffer, targetBuffer, sourceOffset, targetOffset, size), {waitCount, waits, event});
  });
}

cl_int extension::clCommandCopyBufferKHR(CL_WEFT_RECORD_TO, cl_mem sourceBuffer, cl_mem targetBuffer,
                                         size_t sourceOffset, size_t targetOffset, size_t size, CL_WEFT_RECORD_AFTER) {
  return record(WEFT_RECORDING, CL_COMMAND_COPY_BUFFER, [&](const Queue &on) {
    return copyBuffer(on, sourceBuffer, targetBuffer, sourceOffset, targetOffset, size);
  });
}

cl_int clEnqueueReadBufferRect(cl_command_queue handle, cl_mem buffer, cl_bool blocking, const size_t *bufferOrigin,
                               const size_t *hostOrigin, const size_t *extent, size_t bufferRowPitch,
                               size_t bufferSlicePitch, size_t hostRowPitch, size_t hostSlicePitch, void *pointer,
                               cl_uint waitCount, const cl_event *waits, cl_event *event) {
  return guard(handle, [&](Queue &queue) {
    MemoryRegion source =
        bufferRegion(queue, buffer, rectangle(bufferOrigin, extent, bufferRowPitch, bufferSlicePitch));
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
    MemoryRegion target =
        bufferRegion(queue, buffer, rectangle(bufferOrigin, extent, bufferRowPitch, bufferSlicePitch));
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
    enqueue(queue, CL_COMMAND_COPY_BUFFER_RECT,
            copyRectangle(queue, sourceBuffer, targetBuffer, sourceOrigin, targetOrigin, extent, sourceRowPitch,
                          sourceSlicePitch, targetRowPitch, targetSlicePitch),
            {waitCount, waits, event});
  });
}

cl_int extension::clCommandCopyBufferRectKHR(CL_WEFT_RECORD_TO, cl_mem sourceBuffer, cl_mem targetBuffer,
                                             const size_t *sourceOrigin, const size_t *targetOrigin,
                                             const size_t *extent, size_t sourceRowPitch, size_t sourceSlicePitch,
                                             size_t targetRowPitch, size_t targetSlicePitch, CL_WEFT_RECORD_AFTER) {
  return record(WEFT_RECORDING, CL_COMMAND_COPY_BUFFER_RECT, [&](const Queue &on) {
    return copyRectangle(on, sourceBuffer, targetBuffer, sourceOrigin, targetOrigin, extent, sourceRowPitch,
                         sourceSlicePitch, targetRowPitch, targetSlicePitch);
  });
}

cl_int clEnqueueFillBuffer(cl_command_queue handle, cl_mem buffer, const void *pattern, size_t patternSize,
                           size_t offset, size_t size, cl_uint waitCount, const cl_event *waits, cl_event *event) {
  return guard(handle, [&](Queue &queue) {
    enqueue(queue, CL_COMMAND_FILL_BUFFER, fillBuffer(queue, buffer, pattern, patternSize, offset, size),
            {waitCount, waits, event});
  });
}

cl_int extension::clCommandFillBufferKHR(CL_WEFT_RECORD_TO, cl_mem buffer, const void *pattern, size_t patternSize,
                                         size_t offset, size_t size, CL_WEFT_RECORD_AFTER) {
  return record(WEFT_RECORDING, CL_COMMAND_FILL_BUFFER,
                [&](const Queue &on) { return fillBuffer(on, buffer, pattern, patternSize, offset, size); });
}

void *clEnqueueMapBuffer(cl_command_queue handle, cl_mem buffer, cl_bool blocking, cl_map_flags flags, size_t offset,
                         size_t size, cl_uint waitCount, const cl_event *waits, cl_event *event, cl_int *status) {
  return guard(handle, status, [&](Queue &queue) {
    MemoryRegion mapped = bufferRegion(queue, buffer, Region::linear(offset, size));
    require(size != 0, CL_INVALID_VALUE, "the region is empty");
    return enqueueMap(queue, CL_COMMAND_MAP_BUFFER, mapped, flags, {waitCount, waits, event, blocking});
  });
}

cl_int clEnqueueUnmapMemObject(cl_command_queue handle, cl_mem memoryHandle, void *address, cl_uint waitCount,
                               const cl_event *waits, cl_event *event) {
  return guard(handle, [&](Queue &queue) {
    Ref<MemoryObject> memory = resolveIn(queue.context(), memoryHandle);
    Ordering ordering{waitCount, waits, event};
    // A bad wait list must leave the mapping in place.
    ordering.waitList(queue);
    memory->removeMapping(address);
    // The use is empty, and keeps the mapped memory alive for the commands before this one.
    Work work;
    work.uses.append({.memory = memory});
    enqueue(queue, CL_COMMAND_UNMAP_MEM_OBJECT, std::move(work), ordering);
  });
}

cl_int clEnqueueMigrateMemObjects(cl_command_queue handle, cl_uint count, const cl_mem *objects,
                                  cl_mem_migration_flags flags, cl_uint waitCount, const cl_event *waits,
                                  cl_event *event) {
  return guard(handle, [&](Queue &queue) {
    checkMigrationFlags(flags);
    Work work;
    for (cl_mem object : requiredList(count, objects, "memory objects")) {
      Ref<MemoryObject> memory = resolveIn(queue.context(), object);
      Region whole = Region::linear(0, memory->size());
      // A pipe cannot do without its counters.
      const bool isLost = flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED && memory->type() != CL_MEM_OBJECT_PIPE;
      const Access access = isLost ? Access::Overwrite : Access::Read;
      if (flags & CL_MIGRATE_MEM_OBJECT_HOST)
        work.useOnHost(*memory, whole, access);
      else
        work.use(*memory, queue.device(), whole, access);
    }
    enqueue(queue, CL_COMMAND_MIGRATE_MEM_OBJECTS, std::move(work), {waitCount, waits, event});
  });
}
