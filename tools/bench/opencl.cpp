#include "bench/opencl.h"

#include <fmt/core.h>

namespace weft::bench {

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
  if (platform.isCuda()) return {Outcome::Unsupported, "needs OpenCL"};
  return measureInChild(effort, [&]() -> Measurement {
    try {
      return measure(deviceOf(loaderPlatforms().at(platform.index)).value());
    } catch (const cl::BuildError &error) {
      cl::BuildLogType logs = error.getBuildLog();
      return {Outcome::BuildFailed, logs.empty() ? "" : logs.front().second};
    } catch (const cl::Error &error) {
      return {Outcome::Refused, fmt::format("{} gave error {}", error.what(), error.err())};
    }
  });
}

} // namespace weft::bench
