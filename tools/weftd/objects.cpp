#include "weftd/objects.h"

#include "devices/remote/wire/limits.h"

#include <bit>
#include <cmath>
#include <cstring>

namespace weftd {
namespace {

using weft::ArgumentKind;
using weft::volume;

/// A slow guess.
constexpr double bytesPerNanosecond = 2;

auto &lookUp(auto &objects, Id id, const char *kind) {
  auto found = objects.find(id);
  require(found != objects.end(), CL_INVALID_VALUE, "there is no {} {}", kind, id);
  return found->second;
}

void expect(Commands &commands, const std::shared_ptr<double> &pace, double items) {
  commands.pace = pace;
  commands.items = items;
  commands.expectedNanoseconds = *pace > 0 ? *pace * items : HUGE_VAL;
}

void addTransfer(Commands &commands, const driver::Command &command, const Region &region) {
  commands.steps.push_back({command});
  commands.expectedNanoseconds = volume(region.extent) / bytesPerNanosecond;
}

/// The bytes of the payload, in the shape of the region but without gaps.
driver::Endpoint payloadOf(const Commands &commands, const Region &like) {
  return {nullptr, Region::dense(reinterpret_cast<uintptr_t>(commands.bytes.data()), like.extent)};
}

} // namespace

Program::Program(driver::Device &device, const Bytes &binary)
    : module(std::make_shared<weft::Module>(weft::decodeBinary(binary).module)), executable(device.load(module, {})),
      paces(module->kernels.size()) {
  for (size_t kernel = 0; kernel < paces.size(); ++kernel) {
    driver::KernelShape &shape = loaded.kernels.emplace_back(executable->shape(kernel));
    shape.maxGroupSize = std::min(shape.maxGroupSize, executable->maxGroupSize(kernel));
  }
  loaded.log = executable->log().substr(0, limits::logBytes);
}

Objects::Objects(driver::Device &device, uint64_t memoryLimit)
    : device_(device), memoryLimit_(std::min(memoryLimit, device.capabilities().globalBytes)),
      memory_(device, memoryLimit_) {}

driver::Capabilities Objects::capabilities() const {
  driver::Capabilities has = device_.capabilities();
  has.globalBytes = memoryLimit_;
  has.maxAllocationBytes = std::min(has.maxAllocationBytes, memoryLimit_);
  has.sharedVirtualMemory = memory_.sharing();
  return has;
}

void Objects::release(Id id) {
  if (!images_.erase(id) && !programs_.erase(id) && !plans_.erase(id)) memory_.release(id);
}

std::vector<size_t> Objects::answer(const AskSubGroups &request) {
  auto *queries = ability<driver::SubGroupQueries>(*lookUp(programs_, request.program, "program")->executable);
  require(queries && request.query.results <= 3, CL_INVALID_VALUE, "the device takes no such query");
  return queries->answer(request.query);
}

void Objects::translate(const Operation &operation, Commands &commands) {
  std::visit([&](const auto &alternative) { this->append(alternative, commands); }, operation);
}

void Objects::append(const operation::Read &read, Commands &commands) {
  const uint64_t size = volume(read.source.extent);
  require(size <= limits::payloadBytes, CL_INVALID_VALUE, "a read of {} bytes is over the limit of {}", size,
          limits::payloadBytes);
  commands.bytes.resize(size);
  addTransfer(commands, driver::Copy{memory_.locate(read.source, commands.kept), payloadOf(commands, read.source)},
              read.source);
}

void Objects::append(const operation::Write &write, Commands &commands) {
  require(volume(write.target.extent) == commands.bytes.size(), CL_INVALID_VALUE, "a write of {} bytes came with {}",
          volume(write.target.extent), commands.bytes.size());
  addTransfer(commands, driver::Copy{payloadOf(commands, write.target), memory_.locate(write.target, commands.kept)},
              write.target);
}

void Objects::append(const operation::Copy &copy, Commands &commands) {
  require(copy.source.extent == copy.target.extent, CL_INVALID_VALUE, "the two sides of a copy differ in size");
  addTransfer(commands,
              driver::Copy{memory_.locate(copy.source, commands.kept), memory_.locate(copy.target, commands.kept)},
              copy.target);
}

void Objects::append(const operation::Fill &fill, Commands &commands) {
  const size_t size = fill.pattern.size();
  require(std::has_single_bit(size) && size <= driver::Fill::maxPatternSize, CL_INVALID_VALUE, "a pattern has {} bytes",
          size);
  driver::Fill command{.target = memory_.locate(fill.target, commands.kept), .patternSize = size};
  std::memcpy(command.pattern.data(), fill.pattern.data(), size);
  addTransfer(commands, command, fill.target);
}

void Objects::bind(const weft::ArgumentInfo &argument, uint64_t size, driver::Launch &launch, Kept &kept) {
  uint64_t value = 0;
  std::memcpy(&value, &launch.arguments[argument.offset], sizeof value);
  driver::Binding binding{.size = size};
  if (argument.kind == ArgumentKind::Image) {
    const std::shared_ptr<Image> &image = lookUp(images_, value, "image");
    const auto &[id, address, layout] = image->request;
    if (!image->view)
      image->view = device_.createImage(memory_.locate(layout.whole().shifted(address), image->pixels), layout);
    kept.push_back(image);
    launch.images.append(image->view.get());
    value = image->view->argument();
  } else if (argument.kind != ArgumentKind::Local && size) {
    const driver::Endpoint place = memory_.locate(Region::linear(value, size), kept);
    if (place.memory) binding = {place.memory, place.region.start, size};
    value = place.addressed().start;
  }
  launch.bindings.append(binding);
  std::memcpy(&launch.arguments[argument.offset], &value, sizeof value);
}

void Objects::append(const operation::Launch &given, Commands &commands) {
  const std::shared_ptr<Program> &program = lookUp(programs_, given.program, "program");
  const weft::KernelInfo &info = program->module->kernels.at(given.kernel);
  require(given.arguments.size() == info.argumentBytes && given.range.dimensions <= 3 && volume(given.range.global),
          CL_INVALID_KERNEL_ARGS, "a launch does not fit kernel {}", info.name);
  driver::Launch launch{.range = given.range,
                        .localBytes = given.localBytes,
                        .arguments = driver::ArgumentBlock(std::as_bytes(std::span(given.arguments))),
                        .defaultQueue = given.defaultQueue,
                        .largestBuffer = given.largestBuffer,
                        .overlappingArguments = given.overlappingArguments,
                        .hasBarePointers = given.hasBarePointers};
  if (device_.capabilities().checksKernels) launch.sharedBlocks = memory_.sharedBlocks();
  for (const weft::ArgumentInfo &argument : info.arguments)
    if (argument.isBound()) bind(argument, given.sizes.at(launch.bindings.size()), launch, commands.kept);
  commands.kept.push_back(program);
  commands.steps.push_back({std::move(launch), program->executable.get(), given.kernel});
  commands.prints |= info.prints;
  expect(commands, {program, &program->paces[given.kernel]}, volume(given.range.global));
}

void Objects::append(const operation::Replay &replay, Commands &commands) {
  const auto &[operations, pace] = lookUp(plans_, replay.plan, "command buffer");
  commands.steps.reserve(operations.size());
  for (const Operation &operation : operations) {
    require(!std::holds_alternative<operation::Replay>(operation) &&
                !std::holds_alternative<operation::Read>(operation) &&
                !std::holds_alternative<operation::Forward>(operation),
            CL_INVALID_VALUE, "a command buffer holds a read or a replay");
    translate(operation, commands);
  }
  if (operations.empty()) append(operation::Mark{}, commands);
  expect(commands, pace, 1);
}

} // namespace weftd
