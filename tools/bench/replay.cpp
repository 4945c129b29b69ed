#include "bench/replay.h"

#include "bench/opencl.h"

#include <CL/cl_ext_weft.h>
#include <fmt/core.h>

namespace weft::bench {
namespace {

constexpr size_t items = 256;
constexpr const char *source =
    "kernel void advance(global uint *x, uint step) { x[get_global_id(0)] = x[get_global_id(0)] * 3 + step; }";

/// The recording functions have had their present parameters since revision 0.9.5.
bool hasCommandBuffers(const cl::Device &device) {
  std::vector<cl_name_version_khr> extensions(256);
  clGetDeviceInfo(device(), CL_DEVICE_EXTENSIONS_WITH_VERSION_KHR, extensions.size() * sizeof extensions[0],
                  extensions.data(), nullptr);
  return std::ranges::any_of(extensions, [](const cl_name_version_khr &extension) {
    return std::string_view(extension.name) == "cl_khr_command_buffer" &&
           extension.version >= CL_MAKE_VERSION_KHR(0, 9, 5);
  });
}

void check(cl_int code) {
  if (code != CL_SUCCESS) throw cl::Error(code, "a function of cl_khr_command_buffer");
}

/// Returns what submits the chain. The command buffer lasts as long as the process.
std::function<void()> record(const cl::Device &device, cl::CommandQueue &queue, const std::vector<cl::Kernel> &chain) {
  cl_platform_id platform = cl::Platform(device.getInfo<CL_DEVICE_PLATFORM>())();
#define WEFT_FIND(name) (reinterpret_cast<name##_t *>(clGetExtensionFunctionAddressForPlatform(platform, #name)))
  cl_int status = CL_SUCCESS;
  cl_command_buffer_khr commands = WEFT_FIND(clCreateCommandBufferKHR)(1, &queue(), nullptr, &status);
  check(status);
  // Revisions differ on whether an in-order queue orders the commands.
  cl_sync_point_khr last = 0;
  for (cl_uint waits = 0; const cl::Kernel &kernel : chain) {
    cl_sync_point_khr before = last;
    check(WEFT_FIND(clCommandNDRangeKernelKHR)(commands, nullptr, nullptr, kernel(), 1, nullptr, &items, nullptr, waits,
                                               waits ? &before : nullptr, &last, nullptr));
    waits = 1;
  }
  check(WEFT_FIND(clFinalizeCommandBufferKHR)(commands));
  return
      [=, replay = WEFT_FIND(clEnqueueCommandBufferKHR)] { check(replay(0, nullptr, commands, 0, nullptr, nullptr)); };
#undef WEFT_FIND
}

Measurement measureOn(const cl::Device &device, Submission submission, const Effort &effort) {
  if (submission == Submission::Replayed && !hasCommandBuffers(device))
    return {Outcome::Unsupported, "needs command buffers"};
  cl::Context context(device);
  cl::CommandQueue queue(context);
  cl::Program program(context, source);
  program.build("");
  std::vector<cl_uint> values(items);
  cl::Buffer buffer(queue, values.begin(), values.end(), false);
  std::vector<cl::Kernel> chain;
  for (cl_uint step = 0; step < chainLength; ++step) {
    chain.emplace_back(program, "advance").setArg(0, buffer);
    chain.back().setArg(1, step);
  }
  std::function<void()> submit = [&] {
    for (const cl::Kernel &kernel : chain) queue.enqueueNDRangeKernel(kernel, cl::NullRange, items);
  };
  if (submission == Submission::Replayed) submit = record(device, queue, chain);

  cl_uint expected = 0;
  auto runChain = [&] {
    for (cl_uint step = 0; step < chainLength; ++step) expected = expected * 3 + step;
    return secondsFor([&] {
      submit();
      queue.finish();
    });
  };
  runChain();
  Measurement result{.run = effort.checkOnly ? 0 : medianOf(runChain, effort.steadySeconds)};
  cl::copy(queue, buffer, values.begin(), values.end());
  if (values == std::vector(items, expected)) return result;
  return {Outcome::Wrong, fmt::format("not all elements are {}", expected)};
}

} // namespace

Measurement measureChain(const Platform &platform, Submission submission, const Effort &effort) {
  return measureInChild(platform, effort,
                        [&](const cl::Device &device) { return measureOn(device, submission, effort); });
}

} // namespace weft::bench
