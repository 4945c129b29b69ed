#include "weftd/opencl.h"

#include "support/current_error.h"

namespace weftd {
namespace {

std::mutex mutex;
std::string lastWords;

void hear(const char *message, const void *, size_t, void *) {
  std::lock_guard lock(mutex);
  lastWords = message;
}

} // namespace

std::vector<cl::Device> allDevices() {
  cl_uint count = 0;
  std::vector<cl::Platform> platforms;
  if (clGetPlatformIDs(0, nullptr, &count) == CL_SUCCESS && count) cl::Platform::get(&platforms);
  std::vector<cl::Device> all;
  for (const cl::Platform &platform : platforms) {
    std::vector<cl::Device> own;
    platform.getDevices(CL_DEVICE_TYPE_ALL, &own);
    all.insert(all.end(), own.begin(), own.end());
  }
  return all;
}

std::string platformName(const cl::Device &device) {
  return cl::Platform(device.getInfo<CL_DEVICE_PLATFORM>()).getInfo<CL_PLATFORM_NAME>();
}

cl::Context createContext(const cl::Device &device) { return {device, nullptr, hear}; }

void check(cl_int code, const char *action) {
  if (code != CL_SUCCESS) throw cl::Error(code, action);
}

Failure failureOf(cl_int code, const char *action) {
  std::lock_guard lock(mutex);
  std::string words = std::exchange(lastWords, {});
  return {code, fmt::format("on the server, {} failed{}{}", action, words.empty() ? "" : ": ", words)};
}

Failure currentFailure() {
  try {
    throw;
  } catch (const cl::Error &error) {
    return failureOf(error.err(), error.what());
  } catch (const std::exception &) {
    weft::Error error = weft::currentError();
    return {error.code(), fmt::format("on the server, {}", error.what())};
  }
}

void Steps::follow(const cl::Event &earlier) {
  cl::CommandQueue other = earlier.getInfo<CL_EVENT_COMMAND_QUEUE>();
  if (other() == queue_()) return;
  other.flush();
  waits_.push_back(earlier);
}

} // namespace weftd
