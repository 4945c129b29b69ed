#include "CL/core/kernel.h"

#include "CL/core/image.h"
#include "devices/common/local_size.h"
#include "support/trace.h"

#include <cstring>

namespace weft {
namespace {

bool haveSameArguments(const KernelInfo &left, const KernelInfo &right) {
  return std::ranges::equal(left.arguments, right.arguments, [](const ArgumentInfo &one, const ArgumentInfo &other) {
    return one.kind == other.kind && one.typeName == other.typeName && one.size == other.size &&
           one.offset == other.offset;
  });
}

uint64_t subGroupCountOf(const KernelInfo &kernel) {
  size_t name = kernel.attributes.find(subGroupCountAttribute);
  if (name == std::string::npos) return 0;
  return std::stoull(kernel.attributes.substr(kernel.attributes.find('(', name) + 1));
}

/// The bytes that a launch's buffer arguments reach.
class BufferSpans {
public:
  /// They are addresses, or else offsets in `unaddressed`.
  void add(const ArgumentInfo &argument, Interval bytes, const driver::Memory *unaddressed = nullptr) {
    spans_.append({unaddressed, bytes, argumentBit(argument.offset)});
  }
  /// Kernels take an image to overlap anything, so only its size matters.
  void addImage(uint64_t bytes) { largestImage_ = std::max(largestImage_, bytes); }

  void describe(driver::Launch &launch) {
    std::ranges::sort(spans_, {}, [](const Span &span) { return std::pair(span.space, span.bytes.begin); });
    launch.largestBuffer = largestImage_;
    launch.overlappingArguments = 0;
    Span furthest{};
    for (const Span &span : spans_) {
      launch.largestBuffer = std::max(launch.largestBuffer, span.bytes.end - span.bytes.begin);
      if (span.space != furthest.space) furthest = {};
      if (span.bytes.begin < furthest.bytes.end) launch.overlappingArguments |= span.bit | furthest.bit;
      if (span.bytes.end > furthest.bytes.end) furthest = span;
    }
  }

private:
  struct Span {
    const driver::Memory *space;
    Interval bytes;
    uint64_t bit;
  };
  SmallVector<Span, 12> spans_;
  uint64_t largestImage_ = 0;
};

constexpr Interval allAddresses{0, UINT64_MAX};

/// Takes over the reference, which spares each launch two atomic operations for each buffer.
driver::Endpoint passBuffer(Work &work, Access access, Ref<MemoryObject> buffer, Device &device) {
  if (buffer->flags() & readOnlyFlags) access = Access::Read;
  const uint64_t size = buffer->size();
  const driver::Endpoint place = buffer->locate(device, Region::linear(0, size));
  work.uses.append({std::move(buffer), {0, size}, access});
  return place;
}

uint64_t passImage(Work &work, const ArgumentInfo &argument, Image &image, Device &device) {
  bool onlyReads = argument.access == ImageAccess::ReadOnly;
  require(image.formatOn(device).isWritable || onlyReads, CL_IMAGE_FORMAT_NOT_SUPPORTED,
          "kernels cannot write the format of image {}", argument.name);
  work.use(image, device, image.layout().whole(), onlyReads ? Access::Read : Access::Write);
  const driver::Image &view = image.viewOn(device);
  std::get<driver::Launch>(work.command).images.append(&view);
  return view.argument();
}

} // namespace

Kernel::Kernel(Program &program, std::string_view name, size_t likelyIndex)
    : ContextObject(kind, program.context()), attachment_(program) {
  std::vector<Build> builds = program.executables();
  for (const Build &build : builds) {
    const std::span<const KernelInfo> kernels = build.module->namedKernels();
    size_t index = likelyIndex;
    if (index >= kernels.size() || kernels[index].name != name)
      index = std::ranges::find(kernels, name, &KernelInfo::name) - kernels.begin();
    if (index == kernels.size()) continue;
    versions_.push_back({build.device, build.executable, index, &kernels[index], subGroupCountOf(kernels[index])});
    if (build.products.empty()) continue;
    product_ = &program.products()[index];
    Version &version = versions_.back();
    version.product = build.products[index];
    version.executable = version.product->executable;
    version.index = 0;
  }
  require(!versions_.empty(), CL_INVALID_KERNEL_NAME, "the program has no kernel named '{}'", name);
  for (const Version &version : versions_)
    require(versions_.size() == builds.size() && haveSameArguments(*version.info, signature()),
            CL_INVALID_KERNEL_DEFINITION, "kernel {} is not declared alike on all devices", name);
  arguments_.resize(signature().arguments.size());
  values_.resize(signature().argumentBytes);
  if (product_ && product_->isGemm()) {
    setValue(Product::alphaIndex, &product_->alpha);
    setValue(Product::betaIndex, &product_->beta);
  }
}

Kernel::Kernel(const Kernel &other)
    : ContextObject(kind, other.context()), attachment_(other.attachment_), versions_(other.versions_),
      product_(other.product_), arguments_(other.arguments_), values_(other.values_),
      indirectPointers_(other.indirectPointers_), indirectSharedPointers_(other.indirectSharedPointers_) {}

std::vector<Ref<Kernel>> Kernel::createAll(Program &program) {
  std::vector<Ref<Kernel>> kernels;
  std::shared_ptr<const Module> module = program.executables().front().module;
  for (size_t index = 0; index < module->namedKernels().size(); ++index) {
    try {
      kernels.push_back(makeRef<Kernel>(program, module->kernels[index].name, index));
    } catch (const Error &error) {
      if (error.code() != CL_INVALID_KERNEL_DEFINITION) throw;
    }
  }
  return kernels;
}

const Kernel::Version &Kernel::versionFor(const Device &device) const {
  for (const Device *owner = &device; owner; owner = owner->parent())
    if (auto version = std::ranges::find(versions_, owner, &Version::device); version != versions_.end())
      return *version;
  fail(CL_INVALID_PROGRAM_EXECUTABLE, "kernel {} has not been built for this device", signature().name);
}

driver::KernelShape Kernel::shapeOn(const Device &device) const {
  const Version &version = versionFor(device);
  driver::KernelShape shape = version.executable->shape(version.index);
  shape.maxGroupSize = std::min(shape.maxGroupSize, device.capabilities().maxGroupSize);
  return shape;
}

size_t Kernel::maxGroupSizeOn(const Device &device) const {
  const Version &version = versionFor(device);
  return std::min(shapeOn(device).maxGroupSize, product_ ? SIZE_MAX : version.executable->maxGroupSize(version.index));
}

std::vector<size_t> Kernel::askVendor(const Device &device, driver::SubGroupQuery query) const {
  const Version &version = versionFor(device);
  query.kernel = version.index;
  return driver::ability<driver::SubGroupQueries>(*version.executable)->answer(query);
}

void Kernel::setValue(size_t index, const void *value) {
  const ArgumentInfo &info = signature().arguments[index];
  std::copy_n(static_cast<const std::byte *>(value), info.size, values_.begin() + info.offset);
  arguments_[index] = {.isSet = true};
}

void Kernel::setSharedPointer(size_t index, const void *pointer) {
  setValue(index, static_cast<const void *>(&pointer));
  arguments_[index].sharedPointer = reinterpret_cast<uintptr_t>(pointer);
}

void Kernel::setDevicePointer(size_t index, uint64_t address) {
  setValue(index, &address);
  arguments_[index].devicePointer = address;
}

void Kernel::setMemory(size_t index, const MemoryObject *memory) {
  setSharedPointer(index, nullptr);
  if (memory) arguments_[index].memory = WeakReference(*memory);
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
  const uint64_t neededLocalBytes = localBytes(device);
  require(neededLocalBytes <= device.capabilities().localBytes, CL_OUT_OF_RESOURCES,
          "kernel {} needs {} bytes of local memory, and the device has {}", kernel.name, neededLocalBytes,
          device.capabilities().localBytes);

  Work work{.command = driver::Launch{.localBytes = kernel.localBytes, .arguments = driver::ArgumentBlock(values_)},
            .program = version.executable};
  auto &launch = std::get<driver::Launch>(work.command);
  launch.defaultQueue = context().defaultQueueArgument(device);
  if (isTracing) work.kernel = kernel.name;
  if (device.capabilities().checksKernels) launch.sharedBlocks = context().sharedMemory().blocks();
  BufferSpans buffers;
  // An address that is in no buffer is harmless until the kernel follows it.
  auto reach = [&](uint64_t address) {
    if (Ref<MemoryObject> buffer = context().addressedBuffers().find(device, address))
      passBuffer(work, Access::Write, std::move(buffer), device);
  };
  auto share = [&](uint64_t address) {
    if (Ref<MemoryObject> block = context().sharedMemory().copiesAt(address).block)
      passBuffer(work, Access::Write, std::move(block), device);
  };
  launch.hasBarePointers = !indirectPointers_.empty() || !indirectSharedPointers_.empty();
  std::ranges::for_each(indirectPointers_, reach);
  std::ranges::for_each(indirectSharedPointers_, share);
  for (size_t index = 0; index < arguments_.size(); ++index) {
    const Argument &argument = arguments_[index];
    const ArgumentInfo &info = kernel.arguments[index];
    auto store = [&](uint64_t value) { std::memcpy(&launch.arguments[info.offset], &value, sizeof value); };
    require(argument.isSet, CL_INVALID_KERNEL_ARGS, "argument {} ({}) of kernel {} is not set", index, info.name,
            kernel.name);
    require(!argument.sharedPointer || device.capabilities().sharedVirtualMemory, CL_INVALID_OPERATION,
            "argument {} ({}) points to shared virtual memory, which the device does not support", index, info.name);
    driver::Binding binding{.size = argument.localBytes};
    if (info.kind == ArgumentKind::Local) {
      uint64_t offset = roundUp(launch.localBytes, abi::alignment);
      store(offset);
      launch.localBytes = offset + argument.localBytes;
    } else if (argument.devicePointer) {
      reach(*argument.devicePointer);
      buffers.add(info, allAddresses);
      launch.hasBarePointers = true;
    } else if (argument.sharedPointer) {
      share(argument.sharedPointer);
      buffers.add(info, context().sharedMemory().reachOf(argument.sharedPointer).value_or(allAddresses));
      launch.hasBarePointers = true;
    } else if (!argument.memory.empty()) {
      Ref<MemoryObject> memory = argument.memory.lock<MemoryObject>();
      require(bool(memory), CL_INVALID_KERNEL_ARGS,
              "argument {} ({}) of kernel {} is a memory object that has been released", index, info.name, kernel.name);
      // The application's `const` promises nothing, since a kernel may cast it away.
      Access access = info.kind == ArgumentKind::Constant || (product_ && info.isConst) ? Access::Read : Access::Write;
      const uint64_t size = binding.size = memory->size();
      if (!memory->isImage()) {
        const driver::Endpoint place = passBuffer(work, access, std::move(memory), device);
        const uint64_t start = place.addressed().start;
        if (place.memory) binding = {place.memory, place.region.start, size};
        store(start);
        buffers.add(info, {start, start + size}, start == place.region.start ? place.memory : nullptr);
      } else {
        store(passImage(work, info, static_cast<Image &>(*memory), device));
        buffers.addImage(size);
      }
    }
    if (info.isBound()) launch.bindings.append(binding);
  }

  if (const std::optional<BuiltProduct> &built = version.product) {
    product_->checkLaunch(kernel, launch);
    const uint32_t offset = built->module->kernels.front().arguments.back().offset;
    std::memcpy(&launch.arguments[offset], &built->shape, sizeof built->shape);
    range = built->range;
  }
  if (volume(range.global) == 0) {
    work.command.emplace<driver::Marker>();
  } else {
    if (uint64_t count = version.requiredSubGroups) {
      uint64_t width = shapeOn(device).subGroupSize;
      if (range.local == Extent{}) range.local = {count * width, 1, 1};
      require(divideUp(volume(range.local), width) == count, CL_INVALID_WORK_GROUP_SIZE,
              "kernel {} requires {} sub-groups of {} work-items in a group", kernel.name, count, width);
    }
    if (uint64_t items = volume(range.local))
      require(items <= shapeOn(device).maxGroupSize, CL_INVALID_WORK_GROUP_SIZE,
              "kernel {} cannot run in groups of {} work-items", kernel.name, items);
    launch.range = range;
    buffers.describe(launch);
    launch.code = &version.executable->prepare(version.index, launch);
  }
  return work;
}

Extent Kernel::suggestLocalSize(Device &device, const driver::Range &range) const {
  constexpr uint64_t usualItems = 256;
  Work work = launch(device, range);
  if (range.local != Extent{}) return range.local;
  const Extent &chosen = std::get<driver::Launch>(work.command).range.local;
  bool isVisible = !product_ && (infoFor(device).observesGroups || requiredSubGroups(device));
  if (isVisible && chosen != Extent{}) return chosen;
  const driver::Capabilities &has = device.capabilities();
  uint64_t items = std::min({usualItems, shapeOn(device).maxGroupSize, has.maxGroupExtent[0], has.maxGroupExtent[1]});
  return driver::uniformLocalSize(range.global, items, std::min(has.preferredGroupMultiple, items),
                                  has.maxGroupExtent[2]);
}

} // namespace weft
