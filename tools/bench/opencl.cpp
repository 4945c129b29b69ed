#include "bench/opencl.h"

#include <fmt/core.h>

namespace weft::bench {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Measurement, outcome, detail, run, build)

double medianOf(const std::function<double()> &timed, double seconds) {
  std::vector<double> times;
  for (double total = 0; times.size() < 5 || total < seconds;) total += times.emplace_back(timed());
  std::ranges::sort(times);
  return times[times.size() / 2];
}

std::vector<cl::Platform> loaderPlatforms() {
  std::vector<cl::Platform> platforms;
  try {
    cl::Platform::get(&platforms);
  } catch (const cl::Error &error) {
    if (error.err() != CL_PLATFORM_NOT_FOUND_KHR) throw;
  }
  return platforms;
}

std::optional<cl::Device> deviceOf(const cl::Platform &platform) {
  for (cl_device_type type : std::initializer_list<cl_device_type>{CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_ALL})
    if (cl_device_id device = nullptr; clGetDeviceIDs(platform(), type, 1, &device, nullptr) == CL_SUCCESS)
      return cl::Device(device);
  return std::nullopt;
}

Measurement measureInChild(const Platform &platform, const Effort &effort,
                           const std::function<Measurement(const cl::Device &)> &measure) {
  auto work = [&]() -> Measurement {
    try {
      return measure(deviceOf(loaderPlatforms().at(platform.index)).value());
    } catch (const cl::BuildError &error) {
      cl::BuildLogType logs = error.getBuildLog();
      return {Outcome::BuildFailed, logs.empty() ? "" : logs.front().second};
    } catch (const cl::Error &error) {
      return {Outcome::Refused, fmt::format("{} gave error {}", error.what(), error.err())};
    }
  };
  try {
    return askChild(work, effort.limitSeconds + static_cast<unsigned>(effort.steadySeconds));
  } catch (const ChildFailure &failure) {
    return {failure.timedOut ? Outcome::TimedOut : Outcome::Crashed, failure.what()};
  }
}

} // namespace weft::bench
