#include "harness/command_buffer.h"

#include <algorithm>

namespace weft::test {
namespace {

/// Each wrapper of the C++ bindings is just its handle.
template <class Wrapper> auto *handlesOf(const std::vector<Wrapper> &objects) {
  return objects.empty() ? nullptr : &const_cast<Wrapper &>(objects.front())();
}

cl_command_buffer_khr create(const std::vector<cl::CommandQueue> &queues, cl_bitfield flags) {
  const cl_properties properties[] = {CL_COMMAND_BUFFER_FLAGS_KHR, flags, 0};
  cl_int status = CL_SUCCESS;
  cl_command_buffer_khr handle =
      extensions().clCreateCommandBufferKHR(queues.size(), handlesOf(queues), properties, &status);
  check(status);
  return handle;
}

} // namespace

const Extensions &extensions() {
#define WEFT_FIND(name)                                                                                                \
  reinterpret_cast<name##_t *>(clGetExtensionFunctionAddressForPlatform(cl::Platform::getDefault()(), #name)),
  static const Extensions all{CL_WEFT_EXTENSION_FUNCTIONS(WEFT_FIND)};
#undef WEFT_FIND
  return all;
}

void check(cl_int code) {
  if (code != CL_SUCCESS) throw cl::Error(code, "an extension function");
}

CommandBuffer::CommandBuffer(cl_command_buffer_khr handle) : handle_(handle, extensions().clReleaseCommandBufferKHR) {}

CommandBuffer::CommandBuffer(const std::vector<cl::CommandQueue> &queues, cl_bitfield flags)
    : CommandBuffer(create(queues, flags)) {}

cl_sync_point_khr CommandBuffer::barrier(const Place &place) const {
  return record(extensions().clCommandBarrierWithWaitListKHR, place);
}

cl_sync_point_khr CommandBuffer::fill(const cl::Buffer &buffer, int value, size_t offset, size_t size,
                                      const Place &place) const {
  return record(extensions().clCommandFillBufferKHR, place, buffer(), &value, sizeof value, offset, size);
}

cl_sync_point_khr CommandBuffer::copy(const cl::Buffer &source, const cl::Buffer &target, size_t from, size_t to,
                                      size_t size, const Place &place) const {
  return record(extensions().clCommandCopyBufferKHR, place, source(), target(), from, to, size);
}

CommandBuffer::Launch CommandBuffer::launch(const cl::Kernel &kernel, size_t items, const Place &place,
                                            const cl_properties *properties) const {
  Launch launch{};
  check(extensions().clCommandNDRangeKernelKHR(
      handle_.get(), place.queue, properties, kernel(), 1, nullptr, &items, nullptr, place.waits.size(),
      place.waits.empty() ? nullptr : place.waits.data(), &launch.point, &launch.command));
  return launch;
}

void CommandBuffer::finalize() const { check(extensions().clFinalizeCommandBufferKHR(handle_.get())); }

cl::Event CommandBuffer::enqueue(const std::vector<cl::Event> &waits,
                                 const std::vector<cl::CommandQueue> &queues) const {
  cl::Event event;
  check(extensions().clEnqueueCommandBufferKHR(queues.size(), handlesOf(queues), handle_.get(), waits.size(),
                                               handlesOf(waits), &event()));
  return event;
}

void CommandBuffer::update(const std::vector<cl_mutable_dispatch_config_weft> &changes) const {
  std::vector<cl_uint> types(changes.size(), CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR);
  std::vector<const void *> list(changes.size());
  std::ranges::transform(changes, list.begin(), [](const auto &change) { return &change; });
  check(extensions().clUpdateMutableCommandsKHR(handle_.get(), list.size(), types.data(), list.data()));
}

CommandBuffer CommandBuffer::remap(const std::vector<cl::CommandQueue> &queues, cl_mutable_command_khr *command,
                                   bool isAutomatic) const {
  cl_int status = CL_SUCCESS;
  cl_command_buffer_khr copy = extensions().clRemapCommandBufferKHR(
      handle_.get(), isAutomatic, queues.size(), handlesOf(queues), command ? 1 : 0, command, command, &status);
  check(status);
  return CommandBuffer(copy);
}

cl_uint CommandBuffer::state() const {
  cl_uint state = 0;
  check(extensions().clGetCommandBufferInfoKHR(handle_.get(), CL_COMMAND_BUFFER_STATE_KHR, sizeof state, &state,
                                               nullptr));
  return state;
}

} // namespace weft::test
