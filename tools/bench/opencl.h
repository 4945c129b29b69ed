// What every measurement on an OpenCL platform needs.
#pragma once

#include "bench/child_process.h"
#include "bench/runner.h"

// Every platform has version 1.2.
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_ENABLE_EXCEPTIONS
#undef CL_TARGET_OPENCL_VERSION
#include <CL/opencl.hpp>
#include <nlohmann/json.hpp>

#include <chrono>

namespace weft::bench {

/// On the way, text from a driver is made valid UTF-8.
template <class Work> auto askChild(Work work, unsigned limitSeconds) {
  using Json = nlohmann::json;
  auto answer = [&] { return Json(work()).dump(-1, ' ', false, Json::error_handler_t::replace); };
  return Json::parse(runInChild(answer, limitSeconds)).template get<decltype(work())>();
}

template <class Work> double secondsFor(const Work &work) {
  auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// The median of what `timed` returns, over at least five calls and `seconds` in all.
double medianOf(const std::function<double()> &timed, double seconds);

std::vector<cl::Platform> loaderPlatforms();
std::optional<cl::Device> deviceOf(const cl::Platform &platform);

/// Turns each way that `measure` can fail into an outcome.
Measurement measureInChild(const Platform &platform, const Effort &effort,
                           const std::function<Measurement(const cl::Device &)> &measure);

} // namespace weft::bench
