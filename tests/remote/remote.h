// A process finds its devices only once, so each of these tests needs a process of its own, as CTest gives it.
#pragma once

#include "bench/remote/local_server.h"
#include "bench/remote/relay.h"
#include "harness/device.h"
#include "harness/scratch_folder.h"

#include <gmock/gmock.h>

namespace weft::test {

using namespace std::chrono_literals;
using bench::LocalServer;
using bench::onLoopback;
using bench::Relay;
using testing::HasSubstr;

struct Remote : testing::Test {
  /// The devices behind these ports, after those of the other drivers.
  std::vector<cl::Device> connect(std::initializer_list<uint16_t> ports, const char *drivers = "remote") const {
    std::string entries;
    for (uint16_t port : ports) entries += onLoopback(port) + ",";
    bench::useServers(folder.path(), entries, drivers);
    std::vector<cl::Device> devices;
    cl::Platform::getDefault().getDevices(CL_DEVICE_TYPE_ALL, &devices);
    return devices;
  }

  /// What another process lists and logs for a value of WEFT_REMOTE.
  std::string discover(const std::string &entries, const std::string &settings = "") const {
    bench::useServers(folder.path(), entries);
    folder.run("WEFT_LOG=1 " + settings + " clinfo --list");
    return folder.output();
  }

  ScratchFolder folder;
};

/// False if it does not come to hold within half a minute.
inline bool eventually(const std::function<bool()> &holds) {
  for (int attempt = 0; attempt < 3000 && !holds(); ++attempt) std::this_thread::sleep_for(10ms);
  return holds();
}

inline cl::Kernel kernelOf(const cl::Context &context, const std::string &source, const auto &...arguments) {
  cl::Kernel kernel(cl::Program(context, source, true), "test");
  cl_uint index = 0;
  (kernel.setArg(index++, arguments), ...);
  return kernel;
}

inline cl::Buffer bufferOf(const cl::Context &context, Ints contents) {
  return {context, CL_MEM_COPY_HOST_PTR, contents.size() * sizeof(int), contents.data()};
}

inline Ints contentsOf(const cl::CommandQueue &queue, const cl::Buffer &buffer) {
  Ints contents(buffer.getInfo<CL_MEM_SIZE>() / sizeof(int));
  queue.enqueueReadBuffer(buffer, CL_TRUE, 0, contents.size() * sizeof(int), contents.data());
  return contents;
}

inline cl::Event launch(const cl::CommandQueue &queue, const cl::Kernel &kernel, size_t items) {
  cl::Event event;
  queue.enqueueNDRangeKernel(kernel, cl::NullRange, items, cl::NullRange, nullptr, &event);
  return event;
}

/// A context and a queue, with all that the context's callback has heard.
class Listening {
  std::mutex mutex_;
  std::string messages_;

  static void hear(const char *message, const void *, size_t, void *state) {
    auto &self = *static_cast<Listening *>(state);
    std::lock_guard lock(self.mutex_);
    self.messages_.append(message).append("\n");
  }

public:
  explicit Listening(const cl::Device &device, cl_command_queue_properties properties = 0)
      : context(device, nullptr, hear, this), queue(context, device, properties) {}

  std::string messages() {
    std::lock_guard lock(mutex_);
    return messages_;
  }

  cl::Context context;
  cl::CommandQueue queue;
};

/// Ends with its worker.
inline constexpr const char *endless = "kernel void test(volatile global int *x) { while (*x == 0) {} }";

inline cl_int finalStatus(const cl::Event &event) {
  clWaitForEvents(1, &event());
  return event.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>();
}

inline constexpr const char *addOne = "kernel void test(global int *x) { x[get_global_id(0)]++; }";

} // namespace weft::test
