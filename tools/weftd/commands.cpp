#include "weftd/commands.h"

#include "devices/remote/wire/limits.h"
#include "support/clock.h"
#include "weftd/describe.h"

#include <bit>
#include <cmath>

namespace weftd {
namespace {

using weft::ArgumentKind;
using weft::volume;

/// A slow guess.
constexpr double bytesPerNanosecond = 2;

constexpr std::array<size_t, 3> zeros{};

const cl::Device &chosen(const std::vector<cl::Device> &all, uint32_t index) {
  require(index < all.size(), CL_DEVICE_NOT_FOUND, "there are {} OpenCL devices, and so none with the number {}",
          all.size(), index);
  return all[index];
}

auto &lookUp(auto &objects, Id id, const char *kind) {
  auto found = objects.find(id);
  require(found != objects.end(), CL_INVALID_VALUE, "there is no {} {}", kind, id);
  return found->second;
}

void expect(Command &command, const std::shared_ptr<double> &pace, double items) {
  command.pace = pace;
  command.items = items;
  command.expectedNanoseconds = *pace > 0 ? *pace * items : HUGE_VAL;
}

} // namespace

Device::Device(uint32_t index, uint64_t memoryLimit)
    : all_(allDevices()), device_(chosen(all_, index)), context_(createContext(device_)),
      capabilities_(describe(device_, context_)), memory_(context_, std::min(memoryLimit, capabilities_.globalBytes)) {
  for (cl_ulong *limit : {&capabilities_.globalBytes, &capabilities_.maxAllocationBytes})
    *limit = std::min(*limit, memoryLimit);
}

Description Device::description() const {
  return {capabilities_, static_cast<uint32_t>(all_.size()), weft::hostTime()};
}

cl::CommandQueue Device::createQueue() const {
  cl_command_queue_properties order = hasInOrderQueues() ? 0 : CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
  return {context_, device_, CL_QUEUE_PROFILING_ENABLE | order};
}

void Device::add(Plan plan) { plans_[plan.id].operations = std::move(plan.operations); }

Loaded Device::load(const Load &request, const Bytes &payload) {
  return (programs_[request.id] = build(context_, capabilities_, request, payload)).loaded;
}

void Device::release(Id id) {
  if (!images_.erase(id) && !programs_.erase(id) && !plans_.erase(id)) memory_.release(id);
}

void Device::enqueue(const Operation &operation, Command &command) {
  std::visit([&](const auto &alternative) { this->run(alternative, command); }, operation);
}

void Device::run(const operation::Mark &, Command &command) { command.steps.mark(); }

template <class Linear, class Rectangular>
void Device::transfer(Linear *linear, Rectangular *rectangular, const Region &region, Command &command) {
  auto [buffer, offset] = memory_.locate(region.start);
  command.expectedNanoseconds = command.bytes.size() / bytesPerNanosecond;
  if (!region.hasGaps())
    return command.steps.add("a transfer", linear, buffer, CL_FALSE, offset, command.bytes.size(),
                             command.bytes.data());
  command.steps.add("a transfer", rectangular, buffer, CL_FALSE, std::array<size_t, 3>{offset}.data(), zeros.data(),
                    region.extent.data(), region.rowPitch, region.slicePitch, 0, 0, command.bytes.data());
}

void Device::run(const operation::Read &read, Command &command) {
  uint64_t size = volume(read.source.extent);
  require(size <= limits::payloadBytes, CL_INVALID_VALUE, "a read of {} bytes is over the limit of {}", size,
          limits::payloadBytes);
  command.bytes.resize(size);
  transfer(clEnqueueReadBuffer, clEnqueueReadBufferRect, read.source, command);
}

void Device::run(const operation::Write &write, Command &command) {
  require(volume(write.target.extent) == command.bytes.size(), CL_INVALID_VALUE, "a write of {} bytes came with {}",
          volume(write.target.extent), command.bytes.size());
  transfer(clEnqueueWriteBuffer, clEnqueueWriteBufferRect, write.target, command);
}

void Device::run(const operation::Copy &copy, Command &command) {
  const auto &[source, target] = copy;
  Memory::Place from = memory_.locate(source.start), to = memory_.locate(target.start);
  command.expectedNanoseconds = volume(source.extent) / bytesPerNanosecond;
  if (!source.hasGaps() && !target.hasGaps())
    return command.steps.add("a copy", clEnqueueCopyBuffer, from.buffer, to.buffer, from.offset, to.offset,
                             volume(source.extent));
  if (from.buffer != to.buffer || (source.rowPitch == target.rowPitch && source.slicePitch == target.slicePitch))
    return command.steps.add("a copy", clEnqueueCopyBufferRect, from.buffer, to.buffer,
                             std::array<size_t, 3>{from.offset}.data(), std::array<size_t, 3>{to.offset}.data(),
                             source.extent.data(), source.rowPitch, source.slicePitch, target.rowPitch,
                             target.slicePitch);
  // OpenCL wants the same pitches within one buffer, which two parts of it need not have.
  for (uint64_t row = 0; row < source.rowCount(); ++row)
    command.steps.add("a copy", clEnqueueCopyBuffer, from.buffer, to.buffer,
                      from.offset + source.rowStart(row) - source.start,
                      to.offset + target.rowStart(row) - target.start, source.extent[0]);
}

void Device::run(const operation::Fill &fill, Command &command) {
  auto [buffer, offset] = memory_.locate(fill.target.start);
  Region rows = fill.target.hasGaps() ? fill.target : Region::linear(fill.target.start, volume(fill.target.extent));
  command.expectedNanoseconds = volume(rows.extent) / bytesPerNanosecond;
  for (uint64_t row = 0; row < rows.rowCount(); ++row)
    command.steps.add("a fill", clEnqueueFillBuffer, buffer, fill.pattern.data(), fill.pattern.size(),
                      offset + rows.rowStart(row) - rows.start, rows.extent[0]);
}

Image &Device::image(Id id) {
  auto &[request, image] = lookUp(images_, id, "image");
  return image ? *image : image.emplace(context_, capabilities_, memory_, request);
}

Image *Device::setArgument(cl::Kernel &kernel, cl_uint index, const weft::ArgumentInfo &info, std::string_view block,
                           std::span<const uint64_t> &sizes) {
  require(uint64_t{info.offset} + info.size <= block.size(), CL_INVALID_KERNEL_ARGS, "argument {} is missing",
          info.name);
  std::string_view bytes = block.substr(info.offset, info.size);
  uint64_t value = 0;
  bytes.copy(reinterpret_cast<char *>(&value), sizeof value);
  auto setHandle = [&](const void *handle) { kernel.setArg(index, sizeof handle, static_cast<const void *>(&handle)); };
  auto takeSize = [&] {
    require(!sizes.empty(), CL_INVALID_KERNEL_ARGS, "argument {} has no size", info.name);
    return std::exchange(sizes, sizes.subspan(1)).front();
  };
  switch (info.kind) {
  case ArgumentKind::Value: kernel.setArg(index, bytes.size(), bytes.data()); break;
  // Before OpenCL 3.1 it cannot be empty.
  case ArgumentKind::Local: kernel.setArg(index, std::max<uint64_t>(takeSize(), 1), nullptr); break;
  case ArgumentKind::Global:
  case ArgumentKind::Constant:
    if (uint64_t size = takeSize(); value && value < firstBufferAddress)
      check(clSetKernelArgSVMPointer(kernel(), index, std::bit_cast<void *>(value)), "setting a pointer");
    else
      setHandle(value ? memory_.window(value, size) : nullptr);
    break;
  case ArgumentKind::Sampler:
    if (!samplers_.contains(value)) samplers_.emplace(value, createSampler(context_, value));
    setHandle(samplers_[value]());
    break;
  case ArgumentKind::Image:
    takeSize();
    setHandle(image(value).handle());
    return &image(value);
  }
  return nullptr;
}

void Device::run(const operation::Launch &launch, Command &command) {
  auto &[info, kernel, pace, pointers] = lookUp(programs_, launch.program, "program").kernels.at(launch.kernel);
  if (std::vector<void *> present = memory_.sharedPointers(); present != pointers) {
    // Some drivers refuse an empty list, and keep the old one.
    cl_int code = clSetKernelExecInfo(kernel(), CL_KERNEL_EXEC_INFO_SVM_PTRS, present.size() * sizeof(void *),
                                      static_cast<const void *>(present.data()));
    if (code != CL_SUCCESS && present.empty())
      kernel = cl::Kernel(kernel.getInfo<CL_KERNEL_PROGRAM>(), info.name.c_str());
    check(present.empty() ? CL_SUCCESS : code, "naming shared virtual memory");
    pointers = std::move(present);
  }
  memory_.trimWindows();
  std::map<Image *, bool> images;
  std::span<const uint64_t> sizes = launch.sizes;
  for (cl_uint index = 0; const weft::ArgumentInfo &argument : info.arguments)
    if (Image *image = setArgument(kernel, index++, argument, launch.arguments, sizes))
      images[image] |= argument.access != weft::ImageAccess::ReadOnly;

  const auto &[dimensions, offset, global, local] = launch.range;
  require(dimensions <= global.size(), CL_INVALID_WORK_DIMENSION, "a range has {} dimensions", dimensions);
  for (const auto &[image, isWritten] : images) image->beforeLaunch(command.steps);
  command.steps.add("a launch", clEnqueueNDRangeKernel, kernel(), dimensions, offset.data(), global.data(),
                    local[0] ? local.data() : nullptr);
  for (const auto &[image, isWritten] : images) image->afterLaunch(command.steps, isWritten);
  command.prints |= info.prints;
  expect(command, pace, volume(global));
}

void Device::run(const operation::Replay &replay, Command &command) {
  const auto &[operations, pace] = lookUp(plans_, replay.plan, "command buffer");
  for (const Operation &operation : operations) {
    require(!std::holds_alternative<operation::Replay>(operation) &&
                !std::holds_alternative<operation::Read>(operation) &&
                !std::holds_alternative<operation::Forward>(operation),
            CL_INVALID_VALUE, "a command buffer holds a read or a replay");
    enqueue(operation, command);
  }
  if (operations.empty()) run(operation::Mark{}, command);
  expect(command, pace, 1);
}

} // namespace weftd
