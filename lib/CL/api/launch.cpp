#include "CL/api/checks.h"
#include "CL/api/guard.h"

#include <fmt/ranges.h>

#include <cstring>

using namespace weft;

namespace {

/// The range as the application gives it. Each array may be null.
struct GivenRange {
  cl_uint dimensions;
  const size_t *offset;
  const size_t *global;
  const size_t *local;
};

void checkLocalSize(const driver::Range &range, const KernelInfo &kernel, const driver::Capabilities &device) {
  require(std::ranges::equal(range.local, device.maxGroupExtent, std::less_equal()), CL_INVALID_WORK_ITEM_SIZE,
          "the local size {} is over the limits of {} in a dimension", range.local, device.maxGroupExtent);
  require(volume(range.local) != 0 && volume(range.local) <= device.maxGroupSize, CL_INVALID_WORK_GROUP_SIZE,
          "a group has 1 to {} work-items, which the local size {} does not give", device.maxGroupSize, range.local);
  require(!kernel.requiredLocalSize[0] || std::ranges::equal(range.local, kernel.requiredLocalSize),
          CL_INVALID_WORK_GROUP_SIZE, "kernel {} requires the local size {}, not {}", kernel.name,
          kernel.requiredLocalSize, range.local);
  if (device.nonUniformGroups && !kernel.needsUniformGroups) return;
  for (size_t axis = 0; axis < range.dimensions; ++axis)
    require(range.global[axis] % range.local[axis] == 0, CL_INVALID_WORK_GROUP_SIZE,
            "the local size {} does not divide the global size {}", range.local, range.global);
}

driver::Range checkedRange(const GivenRange &given, const KernelInfo &kernel, const driver::Capabilities &device) {
  require(given.dimensions >= 1 && given.dimensions <= 3, CL_INVALID_WORK_DIMENSION,
          "a range has 1 to 3 dimensions, not {}", given.dimensions);
  driver::Range range{.dimensions = given.dimensions};
  for (size_t axis = 0; axis < given.dimensions; ++axis) {
    range.global[axis] = given.global ? given.global[axis] : 0;
    range.offset[axis] = given.offset ? given.offset[axis] : 0;
    require(range.offset[axis] <= SIZE_MAX - range.global[axis], CL_INVALID_GLOBAL_OFFSET,
            "the offset {} plus the size {} overflows", range.offset[axis], range.global[axis]);
  }
  require(volume(range.global) != overflowed, CL_INVALID_GLOBAL_WORK_SIZE,
          "the global size {} has more work-items than can be counted", range.global);

  if (given.local) {
    range.local = {1, 1, 1};
    std::copy_n(given.local, given.dimensions, range.local.begin());
  } else if (kernel.requiredLocalSize[0]) {
    std::ranges::copy(kernel.requiredLocalSize, range.local.begin());
  } else {
    return range;
  }
  checkLocalSize(range, kernel, device);
  return range;
}

Work checkedLaunch(const Queue &queue, cl_kernel handle, const GivenRange &range) {
  Ref<Kernel> kernel = resolveIn(queue.context(), handle);
  Device &device = queue.device();
  return kernel->launch(device, checkedRange(range, kernel->infoFor(device), device.capabilities()));
}

/// Gives the function its own copy of `arguments`, with the host's address of each buffer at the buffer's location.
Work nativeCall(const Queue &queue, void (*function)(void *), std::span<const std::byte> arguments,
                std::span<const cl_mem> buffers, const void **locations) {
  auto copy = std::make_shared<HostMemory>(arguments.size());
  std::ranges::copy(arguments, copy->data());
  Work work{.command = driver::HostCall{function, arguments.empty() ? nullptr : copy->data()}, .callState = copy};
  for (size_t index = 0; index < buffers.size(); ++index) {
    Ref<MemoryObject> buffer = resolveBuffer(queue.context(), buffers[index]);
    uintptr_t offset = reinterpret_cast<uintptr_t>(locations[index]) - reinterpret_cast<uintptr_t>(arguments.data());
    require(saturatingAdd(offset, sizeof(void *)) <= arguments.size(), CL_INVALID_VALUE,
            "the location of buffer {} is not among the arguments", index);
    work.useOnHost(*buffer, Region::linear(0, buffer->size()),
                   buffer->flags() & CL_MEM_READ_ONLY ? Access::Read : Access::Write);
    const void *address = buffer->host();
    std::memcpy(copy->data() + offset, static_cast<const void *>(&address), sizeof address);
  }
  return work;
}

} // namespace

cl_int clEnqueueNDRangeKernel(cl_command_queue handle, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                              const size_t *global, const size_t *local, cl_uint waitCount, const cl_event *waits,
                              cl_event *event) {
  return guard(handle, [&](Queue &queue) {
    enqueue(queue, CL_COMMAND_NDRANGE_KERNEL, checkedLaunch(queue, kernel, {dimensions, offset, global, local}),
            {waitCount, waits, event});
  });
}

cl_int clEnqueueTask(cl_command_queue handle, cl_kernel kernel, cl_uint waitCount, const cl_event *waits,
                     cl_event *event) {
  return guard(handle, [&](Queue &queue) {
    const size_t one = 1;
    enqueue(queue, CL_COMMAND_TASK, checkedLaunch(queue, kernel, {1, nullptr, &one, &one}), {waitCount, waits, event});
  });
}

cl_int clEnqueueNativeKernel(cl_command_queue handle, void(CL_CALLBACK *function)(void *), void *arguments, size_t size,
                             cl_uint bufferCount, const cl_mem *bufferList, const void **locations, cl_uint waitCount,
                             const cl_event *waits, cl_event *event) {
  return guard(handle, [&](Queue &queue) {
    require(queue.device().capabilities().nativeKernels, CL_INVALID_OPERATION, "the device cannot run native kernels");
    require(function, CL_INVALID_VALUE, "the function is null");
    require((size != 0) == (arguments != nullptr), CL_INVALID_VALUE,
            "arguments must be given exactly when they have a size");
    std::span<const cl_mem> buffers = optionalList(bufferCount, bufferList, "buffers");
    optionalList(bufferCount, locations, "locations");
    enqueue(queue, CL_COMMAND_NATIVE_KERNEL,
            nativeCall(queue, function, givenBytes(arguments, size), buffers, locations), {waitCount, waits, event});
  });
}
