#include "weftd/opencl.h"

#include "support/current_error.h"

#include <deque>

namespace weftd {
namespace {

constexpr size_t keptMessages = 64, messageBytes = 16 << 10;

std::mutex mutex;
std::deque<std::string> driverMessages;

/// Weft ends each message with its code.
bool isAbout(std::string_view message, cl_int code) { return message.ends_with(fmt::format("(error {})", code)); }

void hear(const char *message, const void *, size_t, void *) {
  // Each command behind a failed one says this, and would crowd out the cause.
  if (isAbout(message, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)) return;
  std::lock_guard lock(mutex);
  driverMessages.emplace_back(std::string_view(message).substr(0, messageBytes));
  if (driverMessages.size() > keptMessages) driverMessages.pop_front();
}

/// OpenCL does not say which command a message is about. Commands are reported in about the order that they fail in.
std::string takeMessageAbout(cl_int code) {
  std::lock_guard lock(mutex);
  // The message stays for the command that it belongs to, unless that was a copy of the driver's own.
  if (code == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
    return "an event that it waits for failed" + (driverMessages.empty() ? "" : ": " + driverMessages.front());
  if (driverMessages.empty()) return fmt::format("the driver gave error {} and no reason", code);
  auto found = std::ranges::find_if(driverMessages, [&](const std::string &message) { return isAbout(message, code); });
  if (found == driverMessages.end()) --found;
  std::string message = std::move(*found);
  driverMessages.erase(found);
  return message;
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

void forgetDriverMessages() {
  std::lock_guard lock(mutex);
  driverMessages.clear();
}

void check(cl_int code, const char *action) {
  if (code != CL_SUCCESS) throw cl::Error(code, action);
}

cl_int statusOf(const cl::Event &event) {
  cl_int status = CL_QUEUED;
  cl_int code = clGetEventInfo(event(), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
  return code == CL_SUCCESS ? status : code;
}

Failure failureOf(cl_int code, const char *action) {
  return {code, fmt::format("on the server, {} failed: {}", action, takeMessageAbout(code))};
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
  if (other() != queue_()) other.flush();
  if (other() != queue_() || !isInOrder_) waits_.push_back(earlier);
}

void Steps::mark() {
  // Without a wait list, a marker would follow all earlier commands of the queue, and share their failures.
  if (!isInOrder_ && waits_.empty()) {
    cl::UserEvent nothing(queue_.getInfo<CL_QUEUE_CONTEXT>());
    nothing.setStatus(CL_COMPLETE);
    waits_.push_back(nothing);
  }
  add("a marker", clEnqueueMarkerWithWaitList);
}

void Steps::wait() {
  if (!isEmpty()) waitResult_ = clWaitForEvents(1, &last()());
}

std::optional<Failure> Steps::failure() const {
  for (const auto &[action, event] : steps_)
    if (cl_int status = statusOf(event); status < 0) return failureOf(status, action);
  // A driver that has lost its device may fail the wait, and leave the status as it was. Out of order, the wait's
  // result may be that of another command.
  if (waitResult_ != CL_SUCCESS && (isInOrder_ || statusOf(last()) != CL_COMPLETE))
    return failureOf(waitResult_, steps_.back().action);
  return std::nullopt;
}

} // namespace weftd
