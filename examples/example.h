// What the examples share.
#pragma once

#define CL_HPP_TARGET_OPENCL_VERSION 300
#define CL_HPP_ENABLE_EXCEPTIONS
#include <CL/opencl.hpp>
#include <fmt/core.h>

#include <chrono>

/// Those of the first platform.
inline std::vector<cl::Device> allDevices() {
  std::vector<cl::Device> devices;
  cl::Platform::get().getDevices(CL_DEVICE_TYPE_ALL, &devices);
  return devices;
}

inline cl::Program build(const cl::Context &context, const char *source, const std::string &options = "") {
  cl::Program program(context, source);
  try {
    program.build(options.c_str());
  } catch (const cl::BuildError &error) {
    throw std::runtime_error(error.getBuildLog().at(0).second);
  }
  return program;
}

template <class Work> double milliseconds(Work work) {
  auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

/// `runAndCheck` tells whether its result is right. Returns the exit status.
inline int runExample(bool (*runAndCheck)()) {
  try {
    bool right = runAndCheck();
    std::puts(right ? "The result is right." : "The result is WRONG.");
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
  } catch (const cl::Error &error) {
    std::fprintf(stderr, "%s failed with error %d\n", error.what(), error.err());
  } catch (const std::exception &error) {
    std::fprintf(stderr, "%s\n", error.what());
  }
  return EXIT_FAILURE;
}
