#include "CL/core/kernel.h"

#include <cstring>

namespace weft {
namespace {

bool haveSameArguments(const KernelInfo &left, const KernelInfo &right) {
  return std::ranges::equal(left.arguments, right.arguments, [](const ArgumentInfo &one, const ArgumentInfo &other) {
    return one.kind == other.kind && one.typeName == other.typeName && one.size == other.size &&
           one.offset == other.offset;
  });
}

/// A `const` pointer promises nothing, since a kernel may cast it away.
Access accessThrough(const ArgumentInfo &argument, const Buffer &buffer) {
  return argument.kind == ArgumentKind::Constant || buffer.flags() & CL_MEM_READ_ONLY ? Access::Read : Access::Write;
}

} // namespace

Kernel::Kernel(Program &program, std::string_view name) : ContextObject(kind, program.context()), attachment_(program) {
  std::vector<Build> builds = program.executables();
  for (const Build &build : builds) {
    const std::vector<KernelInfo> &kernels = build.module->kernels;
    if (auto info = std::ranges::find(kernels, name, &KernelInfo::name); info != kernels.end())
      versions_.push_back({build.device, build.executable, static_cast<size_t>(info - kernels.begin()), &*info});
  }
  require(!versions_.empty(), CL_INVALID_KERNEL_NAME, "the program has no kernel named '{}'", name);
  for (const Version &version : versions_)
    require(versions_.size() == builds.size() && haveSameArguments(*version.info, signature()),
            CL_INVALID_KERNEL_DEFINITION, "kernel {} is not declared alike on all devices", name);
  arguments_.resize(signature().arguments.size());
  values_.resize(signature().argumentBytes);
}

Kernel::Kernel(const Kernel &other)
    : ContextObject(kind, other.context()), attachment_(other.attachment_), versions_(other.versions_),
      arguments_(other.arguments_), values_(other.values_) {}

std::vector<Ref<Kernel>> Kernel::createAll(Program &program) {
  std::vector<Ref<Kernel>> kernels;
  std::shared_ptr<const Module> module = program.executables().front().module;
  for (const KernelInfo &info : module->kernels) {
    try {
      kernels.push_back(makeRef<Kernel>(program, info.name));
    } catch (const Error &error) {
      if (error.code() != CL_INVALID_KERNEL_DEFINITION) throw;
    }
  }
  return kernels;
}

const Kernel::Version &Kernel::versionFor(const Device &device) const {
  auto version = std::ranges::find(versions_, &device, &Version::device);
  require(version != versions_.end(), CL_INVALID_PROGRAM_EXECUTABLE, "kernel {} has not been built for this device",
          signature().name);
  return *version;
}

void Kernel::setValue(size_t index, const void *value) {
  const ArgumentInfo &info = signature().arguments[index];
  std::copy_n(static_cast<const std::byte *>(value), info.size, values_.begin() + info.offset);
  arguments_[index].isSet = true;
}

void Kernel::setBuffer(size_t index, const Buffer *buffer) {
  arguments_[index] = {.isSet = true, .buffer = buffer ? WeakReference(*buffer) : WeakReference()};
}

void Kernel::setLocalSize(size_t index, uint64_t bytes) { arguments_[index] = {.isSet = true, .localBytes = bytes}; }

uint64_t Kernel::localBytes(const Device &device) const {
  uint64_t total = infoFor(device).localBytes;
  for (const Argument &argument : arguments_) total = saturatingAdd(total, argument.localBytes);
  return total;
}

Work Kernel::launch(Device &device, driver::Range range) const {
  const Version &version = versionFor(device);
  const KernelInfo &kernel = *version.info;
  require(localBytes(device) <= device.capabilities().localBytes, CL_OUT_OF_RESOURCES,
          "kernel {} needs {} bytes of local memory, and the device has {}", kernel.name, localBytes(device),
          device.capabilities().localBytes);

  Work work{.command = driver::Launch{.localBytes = kernel.localBytes, .arguments = driver::ArgumentBlock(values_)},
            .program = version.executable};
  auto &launch = std::get<driver::Launch>(work.command);
  for (size_t index = 0; index < arguments_.size(); ++index) {
    const Argument &argument = arguments_[index];
    const ArgumentInfo &info = kernel.arguments[index];
    auto store = [&](uint64_t value) { std::memcpy(&launch.arguments[info.offset], &value, sizeof value); };
    require(argument.isSet, CL_INVALID_KERNEL_ARGS, "argument {} ({}) of kernel {} is not set", index, info.name,
            kernel.name);
    if (info.kind == ArgumentKind::Local) {
      uint64_t offset = roundUp(launch.localBytes, abi::alignment);
      store(offset);
      launch.localBytes = offset + argument.localBytes;
    } else if (!argument.buffer.empty()) {
      Ref<Buffer> buffer = argument.buffer.lock<Buffer>();
      require(bool(buffer), CL_INVALID_KERNEL_ARGS, "argument {} ({}) of kernel {} is a buffer that has been released",
              index, info.name, kernel.name);
      store(work.use(*buffer, device, Region::linear(0, buffer->size()), accessThrough(info, *buffer)).region.start);
    }
  }

  if (volume(range.global) == 0) {
    work.command.emplace<driver::Marker>();
  } else {
    launch.code = &version.executable->prepare(version.index, range);
    launch.range = range;
  }
  return work;
}

} // namespace weft
