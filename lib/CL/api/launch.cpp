#include "CL/api/checks.h"
#include "CL/api/guard.h"
#include "CL/api/range.h"

#include <cstring>

using namespace weft;

namespace {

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
  Work work{.command = driver::HostCall{function, arguments.empty() ? nullptr : copy->data()}, .state = copy};
  for (size_t index = 0; index < buffers.size(); ++index) {
    Ref<MemoryObject> buffer = resolveBuffer(queue.context(), buffers[index]);
    uintptr_t offset = reinterpret_cast<uintptr_t>(locations[index]) - reinterpret_cast<uintptr_t>(arguments.data());
    require(saturatingAdd(offset, sizeof(void *)) <= arguments.size(), CL_INVALID_VALUE,
            "the location of buffer {} is not among the arguments", index);
    work.useOnHost(*buffer, Region::linear(0, buffer->size()),
                   buffer->flags() & readOnlyFlags ? Access::Read : Access::Write);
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

cl_int clGetKernelSuggestedLocalWorkSizeKHR(cl_command_queue handle, cl_kernel kernelHandle, cl_uint dimensions,
                                            const size_t *offset, const size_t *global, size_t *local) {
  return guard(handle, [&](Queue &queue) {
    Ref<Kernel> kernel = resolveIn(queue.context(), kernelHandle);
    Device &device = queue.device();
    driver::Range range = checkedRange({dimensions, offset, global}, kernel->infoFor(device), device.capabilities());
    require(volume(range.global) != 0, CL_INVALID_GLOBAL_WORK_SIZE, "the global size is null or empty");
    require(local, CL_INVALID_VALUE, "there is no room for a result");
    std::copy_n(kernel->suggestLocalSize(device, range).begin(), dimensions, local);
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
