#include "bench/runner.h"

#include "bench/opencl.h"

#include <fmt/core.h>

#include <algorithm>

namespace weft::bench {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Platform, index, name, version, device, isCpu)

namespace {

std::string shortName(std::string name) {
  if (name == "Portable Computing Language") return "PoCL";
  for (size_t mark = 0; (mark = name.find("(R)")) != std::string::npos;) name.erase(mark, 3);
  return name;
}

std::vector<Platform> describePlatforms() {
  std::vector<Platform> found;
  std::vector<cl::Platform> platforms = loaderPlatforms();
  for (size_t index = 0; index < platforms.size(); ++index)
    if (std::optional<cl::Device> device = deviceOf(platforms[index]))
      found.push_back({index, shortName(platforms[index].getInfo<CL_PLATFORM_NAME>()),
                       device->getInfo<CL_DRIVER_VERSION>(), device->getInfo<CL_DEVICE_NAME>(),
                       (device->getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_CPU) != 0});
  std::ranges::sort(found, {},
                    [](const Platform &platform) { return std::pair(platform.name != "Weft", platform.index); });
  return found;
}

const char *missingFeature(const cl::Device &device, const Case &task) {
  if (task.needsDouble && device.getInfo<CL_DEVICE_DOUBLE_FP_CONFIG>() == 0) return "needs double precision";
  for (const Argument &argument : task.arguments)
    if (std::holds_alternative<Image>(argument) && !device.getInfo<CL_DEVICE_IMAGE_SUPPORT>()) return "needs images";
  return nullptr;
}

cl::NDRange rangeOf(const std::vector<int> &sizes) {
  switch (sizes.size()) {
  case 0: return cl::NullRange;
  case 1: return cl::NDRange(sizes[0]);
  case 2: return cl::NDRange(sizes[0], sizes[1]);
  default: return cl::NDRange(sizes[0], sizes[1], sizes[2]);
  }
}

/// A case's kernel and buffers on one device.
class Trial {
public:
  Trial(const cl::Context &context, const std::string &name, const std::string &source, const Case &task)
      : context(context), queue(context), global(rangeOf(task.globalSize)), local(rangeOf(task.localSize)) {
    buildSeconds = secondsFor([&] {
      cl::Program program(context, source);
      program.build("");
      kernel = cl::Kernel(program, name.c_str());
    });
    for (cl_uint index = 0; index < task.arguments.size(); ++index)
      std::visit([&](const auto &argument) { kernel.setArg(index, place(argument)); }, task.arguments[index]);
  }

  /// Returns the seconds that it took, as do the other launches.
  double launch() {
    return secondsFor([&] {
      queue.enqueueNDRangeKernel(kernel, cl::NullRange, global, local);
      queue.finish();
    });
  }

  double launchAndCheck() {
    Bytes contents(output->bytes, std::byte{output->initial});
    queue.enqueueWriteBuffer(outputBuffer, CL_TRUE, 0, contents.size(), contents.data());
    double seconds = launch();
    queue.enqueueReadBuffer(outputBuffer, CL_TRUE, 0, contents.size(), contents.data());
    if (fault.empty()) fault = output->findFault(contents.data());
    return seconds;
  }

  double buildSeconds = 0;
  std::string fault;

private:
  static constexpr cl_mem_flags copied = CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR;

  static int place(int value) { return value; }
  static float place(float value) { return value; }
  static cl::LocalSpaceArg place(const LocalMemory &memory) { return cl::Local(memory.bytes); }

  cl::Memory place(const Input &input) {
    return inputs.emplace_back(
        cl::Buffer(context, copied, input.bytes.size(), const_cast<std::byte *>(input.bytes.data())));
  }

  cl::Memory place(const Image &image) {
    return inputs.emplace_back(cl::Image2D(context, copied, {CL_RGBA, CL_UNORM_INT8}, image.side, image.side, 0,
                                           const_cast<std::byte *>(image.texels.data())));
  }

  cl::Memory place(const Output &expected) {
    output = &expected;
    return outputBuffer = cl::Buffer(context, CL_MEM_READ_WRITE, expected.bytes);
  }

  cl::Context context;
  cl::CommandQueue queue;
  cl::NDRange global, local;
  cl::Kernel kernel;
  std::vector<cl::Memory> inputs;
  cl::Buffer outputBuffer;
  const Output *output = nullptr;
};

/// Keeps what a driver does only once, such as loading its compiler, out of the build time.
void warmUp(const cl::Context &context) {
  Case task{arguments(expect<int>(1, [](int) { return 1; })), {1}};
  Trial(context, "warm_up", "kernel void warm_up(global int *out) { *out = 1; }", task).launch();
}

Measurement measureOn(const cl::Device &device, const std::string &kernel, const std::string &source, const Case &task,
                      const Effort &effort) {
  if (const char *feature = missingFeature(device, task)) return {Outcome::Unsupported, feature};
  cl::Context context(device);
  if (!effort.checkOnly) warmUp(context);
  Trial trial(context, kernel, source, task);
  double first = trial.launchAndCheck();
  Measurement result;
  if (!effort.checkOnly && trial.fault.empty()) {
    result.run = medianOf([&] { return trial.launch(); }, effort.steadySeconds);
    result.build = trial.buildSeconds + std::max(first - result.run, 0.0);
    // A driver may swap in other code once a kernel is hot.
    trial.launchAndCheck();
  }
  return trial.fault.empty() ? result : Measurement{Outcome::Wrong, trial.fault};
}

} // namespace

std::vector<Platform> installedPlatforms() { return askChild(describePlatforms, Effort().limitSeconds); }

Measurement measure(const Platform &platform, const std::string &kernel, const std::string &source, const Case &task,
                    const Effort &effort) {
  return measureInChild(platform, effort,
                        [&](const cl::Device &device) { return measureOn(device, kernel, source, task, effort); });
}

} // namespace weft::bench
