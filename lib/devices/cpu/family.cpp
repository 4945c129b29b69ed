#include "devices/cpu/family.h"

#include "devices/cpu/code.h"
#include "devices/cpu/program.h"
#include "devices/cpu/tuning.h"
#include "support/clock.h"
#include "support/current_error.h"

#include <bit>
#include <cstring>

namespace weft::cpu {
namespace {

/// OpenCL C's.
enum EnqueueResult : int16_t {
  Enqueued = 0,
  OutOfResources = -5,
  InvalidArgumentSize = -51,
  InvalidWaitList = -57,
  NoEventLeft = -100,
  EnqueueFailure = -101,
  InvalidQueue = -102,
  InvalidRange = -160,
  QueueFull = -161,
};

const KernelCode &codeOf(const driver::Launch &launch) { return static_cast<const Code *>(launch.code)->generated; }

std::optional<driver::Range> childRange(const abi::NdRange &given, bool needsUniformGroups) {
  if (given.dimensions < 1 || given.dimensions > 3) return std::nullopt;
  driver::Range range{.dimensions = given.dimensions};
  std::copy_n(given.offset.begin(), given.dimensions, range.offset.begin());
  std::copy_n(given.global.begin(), given.dimensions, range.global.begin());
  if (given.local[0]) {
    range.local = {1, 1, 1};
    std::copy_n(given.local.begin(), given.dimensions, range.local.begin());
    if (!volume(range.local) || volume(range.local) > tuning::maxGroupSize) return std::nullopt;
  }
  for (size_t axis = 0; axis < 3; ++axis)
    if (saturatingAdd(range.offset[axis], range.global[axis]) == overflowed) return std::nullopt;
  if (volume(range.global) == overflowed || (needsUniformGroups && !range.hasUniformGroups())) return std::nullopt;
  return range;
}

} // namespace

bool Family::isNeededBy(const driver::Command &command) {
  const auto *launch = std::get_if<driver::Launch>(&command);
  return launch && codeOf(*launch).enqueues;
}

Family::Family(const driver::Launch &root) : root_(root), program_(static_cast<Program &>(*root.program)) {
  members_.push_back({.family = this});
}

uint64_t Family::serve(void *caller, abi::Service service, uint64_t first, uint64_t second) noexcept {
  if (service == abi::Service::Clock) return hostTime();
  auto &member = *static_cast<Member *>(caller);
  Family &family = *member.family;
  if (service == abi::Service::DefaultQueue) return family.root_.defaultQueue;
  std::lock_guard lock(family.mutex_);
  try {
    if (!family.failure_) return family.answer(member, service, first, second);
  } catch (const std::exception &) {
    family.failure_ = currentError();
  }
  return service == abi::Service::CreateUserEvent ? abi::nullEvent : EnqueueFailure;
}

uint64_t Family::answer(Member &caller, abi::Service service, uint64_t first, uint64_t second) {
  using enum abi::Service;
  if (service == Enqueue) {
    const int result = enqueue(caller, *std::bit_cast<const abi::EnqueueCall *>(first));
    // Only -g asks for the cause.
    return result == Enqueued || codeOf(root_).isDebuggable ? result : EnqueueFailure;
  }
  if (service == MaxGroupSize) return tuning::maxGroupSize;
  if (service == SubGroupSize) return program_.shape(first).subGroupSize;
  if (service == SubGroupCount) {
    const std::optional<driver::Range> range = childRange(*std::bit_cast<const abi::NdRange *>(second), false);
    return range && volume(range->global)
               ? divideUp(volume(program_.localSize(*range)), program_.shape(first).subGroupSize)
               : 0;
  }
  if (service == CreateUserEvent) return events_.create(true);

  DeviceEvents::Event *event = events_.find(first);
  if (!event) return false;
  if (service == RetainEvent) ++event->references;
  if (service == ReleaseEvent) events_.release(first);
  if (service == CaptureTimes) event->capture(std::bit_cast<uint64_t *>(second));
  if (service == SetEventStatus && event->isUser && static_cast<cl_int>(second) <= CL_COMPLETE)
    settle(*event, static_cast<cl_int>(second));
  return true;
}

int Family::describeLaunch(Member &child, const abi::EnqueueCall &call) const {
  const KernelInfo &kernel = program_.infoOf(call.kernel);
  const std::optional<driver::Range> range = childRange(*call.range, kernel.needsUniformGroups);
  if (!range) return InvalidRange;
  child.range = *range;
  if (volume(range->global)) child.kernel = call.kernel;
  child.arguments.resize(kernel.argumentBytes);
  std::copy_n(call.block, kernel.arguments.front().size, child.arguments.begin());
  child.localBytes = kernel.localBytes;
  for (size_t index = 1; index < kernel.arguments.size(); ++index) {
    if (!call.localBytes[index - 1]) return InvalidArgumentSize;
    const uint64_t offset = roundUp(child.localBytes, abi::alignment);
    std::memcpy(&child.arguments[kernel.arguments[index].offset], &offset, sizeof offset);
    child.localBytes = saturatingAdd(offset, call.localBytes[index - 1]);
    if (child.localBytes > tuning::localBytes) return OutOfResources;
  }
  return Enqueued;
}

int Family::enqueue(Member &parent, const abi::EnqueueCall &call) {
  if (!call.queue) return InvalidQueue;
  if (call.waits ? !call.waitCount : call.waitCount || !call.range) return InvalidWaitList;
  const std::span waits(call.waits, call.waitCount);
  if (!std::ranges::all_of(waits, [&](uint64_t handle) { return events_.find(handle); })) return InvalidWaitList;
  Member child{.family = this, .parent = parent.number, .depth = parent.depth + 1, .queue = call.queue};
  if (const int result = call.range ? describeLaunch(child, call) : Enqueued) return result;

  child.queueBytes = std::max(child.arguments.size() + waits.size_bytes(), tuning::leastQueuedBytes);
  uint64_t &queued = queuedBytes_[call.queue];
  if (queued + child.queueBytes > call.queue % (uint64_t{1} << abi::queueNumberShift)) {
    require(child.depth <= tuning::deepestFullQueue, CL_OUT_OF_RESOURCES,
            "a recursion of child kernels is {} deep and has filled its device queue", child.depth);
    return QueueFull;
  }
  require(memberBytes_ < tuning::familyBytes, CL_OUT_OF_RESOURCES,
          "the child kernels that are not complete take over {} MiB, in a recursion that is {} deep",
          tuning::familyBytes >> 20, child.depth);
  if (call.event) {
    child.event = events_.create(false);
    if (child.event == abi::nullEvent) return NoEventLeft;
    ++events_.find(child.event)->references;
  }

  if (unused_.empty()) unused_.push_back(members_.size()), members_.emplace_back();
  child.number = unused_.back();
  unused_.pop_back();
  for (uint64_t handle : waits) {
    DeviceEvents::Event &event = *events_.find(handle);
    child.hasFailed |= event.status < CL_COMPLETE;
    if (event.status > CL_COMPLETE) event.waiters.push_back(child.number), ++child.blockers;
  }
  // The result may overwrite the wait list.
  if (call.event) *call.event = child.event;
  if (!child.blockers) ready_.push_back(child.number);
  ++parent.unfinished;
  queued += child.queueBytes, memberBytes_ += sizeof(Member) + child.queueBytes;
  members_[child.number] = std::move(child);
  return Enqueued;
}

void Family::settle(DeviceEvents::Event &event, cl_int status) {
  if (event.status <= CL_COMPLETE) return;
  event.status = status;
  for (uint64_t *times : std::exchange(event.captures, {})) event.capture(times);
  for (uint32_t waiter : std::exchange(event.waiters, {})) {
    members_[waiter].hasFailed |= status < CL_COMPLETE;
    if (--members_[waiter].blockers == 0) ready_.push_back(waiter);
  }
}

/// The member's own work is over.
void Family::retire(uint32_t number) {
  for (; --members_[number].unfinished == 0 && number != 0; number = members_[number].parent) {
    const Member &member = members_[number];
    members_[member.parent].hasFailed |= member.hasFailed;
    if (DeviceEvents::Event *event = events_.find(member.event)) {
      event->ownNanoseconds = member.endTime - member.startTime;
      event->allNanoseconds = hostTime() - member.startTime;
      settle(*event, member.hasFailed ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : CL_COMPLETE);
      events_.release(member.event);
    }
    memberBytes_ -= sizeof(Member) + member.queueBytes;
    unused_.push_back(number);
  }
}

void Family::addToRound(Member &member) {
  // A child reaches only what its parent could, but all of it through bare pointers.
  auto &launch = std::get<driver::Launch>(
      commands_.emplace_back(driver::Launch{.range = member.range,
                                            .localBytes = member.localBytes,
                                            .arguments = driver::ArgumentBlock(member.arguments),
                                            .largestBuffer = root_.largestBuffer,
                                            .sharedBlocks = root_.sharedBlocks}));
  const KernelInfo &kernel = program_.infoOf(member.kernel);
  for (const ArgumentInfo &argument : std::span(kernel.arguments).subspan(1)) {
    uint64_t offset = 0;
    std::memcpy(&offset, &launch.arguments[argument.offset], sizeof offset);
    launch.bindings.append({.size = launch.localBytes - offset});
  }
  launch.code = &program_.prepare(member.kernel, launch);
  running_.push_back(member.number);
}

std::span<const Job> Family::nextRound() {
  if (failure_) throw Error(*failure_);
  uint64_t now = hostTime();
  for (uint32_t number : running_) members_[number].endTime = now, retire(number);
  running_.clear(), jobs_.clear(), commands_.clear();
  while (!ready_.empty() && running_.size() < tuning::childrenInRound) {
    Member &member = members_[ready_.back()];
    ready_.pop_back();
    queuedBytes_[member.queue] -= member.queueBytes;
    member.startTime = member.endTime = now;
    member.kernel == noKernel || member.hasFailed ? retire(member.number) : addToRound(member);
  }
  now = hostTime();
  for (size_t index = 0; index < running_.size(); ++index) {
    members_[running_[index]].startTime = now;
    jobs_.emplace_back(commands_[index], &members_[running_[index]]);
  }
  require(!jobs_.empty() || !members_.front().unfinished, CL_OUT_OF_RESOURCES,
          "a child kernel waits for an event that no kernel is left to set");
  require(!jobs_.empty() || !members_.front().hasFailed, CL_OUT_OF_RESOURCES,
          "a child kernel did not run, since an event that it waits for was set to an error");
  return jobs_;
}

} // namespace weft::cpu
