// Times kernels on Weft's Vulkan device beside the same ones in GLSL. Both run through the same driver, so the ratio is
// that of the shaders.
#include "bench/catalogue.h"
#include "bench/measuring.h"
#include "binary/vulkan_abi.h"
#include "devices/common/local_size.h"
#include "devices/vulkan/code.h"
#include "devices/vulkan/queue.h"

#include <CLI/CLI.hpp>

#include <cmath>
#include <fstream>
#include <numeric>

namespace {

using namespace weft;
using namespace weft::bench;

Measurement measureGlsl(const std::filesystem::path &shader, const Case &task, const Effort &effort) {
  const vulkan::Adapter adapter = vulkan::findAdapters().front();
  const vulkan::Gpu gpu(adapter);
  vulkan::Timeline timeline(gpu);
  const std::unique_ptr<driver::GpuQueue> queue = vulkan::createQueue(gpu, timeline);
  auto onHost = [](const bench::Bytes &bytes) {
    return driver::Endpoint{nullptr, Region::linear(reinterpret_cast<uintptr_t>(bytes.data()), bytes.size())};
  };

  driver::Launch launch;
  auto pass = [&](auto value) {
    for (std::byte byte : std::as_bytes(std::span(&value, 1))) launch.arguments.append(byte);
  };
  std::deque<vulkan::Memory> buffers;
  const Output *output = nullptr;
  driver::Endpoint result;
  for (const Argument &argument : task.arguments) {
    if (const auto *whole = std::get_if<int>(&argument)) pass(*whole);
    if (const auto *real = std::get_if<float>(&argument)) pass(*real);
    const auto *input = std::get_if<Input>(&argument);
    if (!input && !std::holds_alternative<Output>(argument)) continue;
    const size_t size = input ? input->bytes.size() : std::get<Output>(argument).bytes;
    const driver::Endpoint buffer{&buffers.emplace_back(gpu.allocator, vulkan::Memory::Place::Device, size),
                                  Region::linear(0, size)};
    pass(buffer.memory->address());
    if (input)
      queue->runWithHost(driver::Copy{onHost(input->bytes), buffer});
    else
      output = &std::get<Output>(argument), result = buffer;
  }

  std::ranges::copy(task.globalSize, launch.range.global.begin());
  launch.range.local = task.localSize.empty() ? driver::uniformLocalSize(launch.range.global, 128, 1) : Extent{1, 1, 1};
  std::ranges::copy(task.localSize, launch.range.local.begin());
  KernelCode compiled{.image = (std::ostringstream() << std::ifstream(shader).rdbuf()).str()};
  compiled.shader.pushedWords.resize(launch.arguments.size() / 4);
  std::iota(compiled.shader.pushedWords.begin(), compiled.shader.pushedWords.end(), sizeof(abi::VulkanLaunch) / 4);
  vulkan::Code code(gpu, {}, compiled, 0);
  launch.code = &code.choose(launch);
  return checkAndTime(
      *output, effort, [&] { queue->run(launch); },
      [&](bench::Bytes &bytes) { queue->runWithHost(driver::Copy{result, onHost(bytes)}); });
}

int run(int argc, char **argv) {
  CLI::App app("Compares Weft's shaders with GLSL's on the first Vulkan device. Fails if either gives a wrong result.");
  std::string folder;
  Effort effort;
  app.add_option("folder", folder, "Where the compiled GLSL is, such as build/tools/bench/glsl")
      ->required()
      ->check(CLI::ExistingDirectory);
  app.add_option("--seconds", effort.steadySeconds, "How long to time each kernel")->capture_default_str();
  CLI11_PARSE(app, argc, argv);

  setenv("WEFT_DEVICES", "vulkan", 1);
  const std::vector<Platform> platforms = installedPlatforms();
  if (platforms.empty() || platforms[0].name != "Weft") throw std::runtime_error("Weft has no Vulkan device");
  fmt::print("{}\n{:14}{:>10}{:>10}{:>8}\n", platforms[0].device, "kernel", "Weft, ms", "GLSL, ms", "speed");
  double logarithms = 0, count = 0;
  for (const auto &[name, makeCase] : allCases()) {
    const std::filesystem::path shader = std::filesystem::path(folder) / (name + ".spv");
    if (!exists(shader)) continue;
    Random random;
    Case task = makeCase(random);
    // Vulkan promises only 65,535 groups in a row, and the GLSL versions need their whole range in one dispatch.
    if (task.localSize.empty() && task.globalSize.size() == 1)
      task.localSize = {std::max(128, int(std::bit_ceil(task.globalSize[0] / 65535U + 1)))};
    const Measurement own = measure(platforms[0], name, kernelSource(name), task, effort);
    const Measurement other = measureInChild(effort, [&] { return measureGlsl(shader, task, effort); });
    for (const Measurement &one : {own, other})
      if (one.outcome != Outcome::Right) throw std::runtime_error(name + ": " + one.detail);
    fmt::print("{:14}{:10.2f}{:10.2f}{:8.2f}\n", name, own.run * 1e3, other.run * 1e3, other.run / own.run);
    logarithms += std::log(other.run / own.run), ++count;
  }
  fmt::print("geometric mean{:28.2f}\n", std::exp(logarithms / count));
  return EXIT_SUCCESS;
}

} // namespace

int main(int argc, char **argv) try { return run(argc, argv); } catch (const std::exception &error) {
  std::fprintf(stderr, "weft-glsl-bench: %s\n", error.what());
  return EXIT_FAILURE;
}
