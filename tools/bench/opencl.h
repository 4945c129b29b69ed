// What every measurement on an OpenCL platform needs.
#pragma once

#include "bench/measuring.h"

// Every platform has version 1.2.
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_ENABLE_EXCEPTIONS
#undef CL_TARGET_OPENCL_VERSION
#include <CL/opencl.hpp>

namespace weft::bench {

std::vector<cl::Platform> loaderPlatforms();
std::optional<cl::Device> deviceOf(const cl::Platform &platform);

/// Turns each way that `measure` can fail into an outcome.
Measurement measureInChild(const Platform &platform, const Effort &effort,
                           const std::function<Measurement(const cl::Device &)> &measure);

} // namespace weft::bench
