#include "devices/cpu/workspace.h"

#include "devices/cpu/tuning.h"
#include "support/error.h"
#include "support/processor/processor.h"

#include <sys/mman.h>

namespace weft::cpu {
namespace {

static_assert(HostMemory::alignment % abi::alignment == 0);

/// Large, because a kernel's frame may be, and must not step over it.
constexpr size_t guardBytes = 1 << 20;

Pages makeStack() {
  Pages stack = mapPages(tuning::stackBytes, MAP_STACK | MAP_NORESERVE);
  mprotect(stack.get(), guardBytes, PROT_NONE);
  return stack;
}

} // namespace

Workspace::Memory Workspace::memoryFor(const abi::Launch &launch) {
  constexpr uint64_t margin = abi::alignment;
  uint64_t scratchOffset = roundUp(launch.localBytes, abi::alignment) + 2 * margin;
  uint64_t size = saturatingAdd(scratchOffset + margin, launch.scratchBytes);
  if (size > memory_.size()) memory_ = HostMemory(size);
  neededBytes_ = std::max(neededBytes_, size);
  return {memory_.data() + margin, memory_.data() + scratchOffset};
}

bool Workspace::canHold(const abi::Launch &launch) try {
  memoryFor(launch);
  return true;
} catch (const Error &) {
  return false;
}

void Workspace::prepare() try {
  if (memory_.size() == 0) memory_ = HostMemory(tuning::preparedBytes);
  if (stack_) return;
  stack_ = makeStack();
  stack_.get()[tuning::stackBytes - 1] = {};
} catch (const std::exception &) {
  // The first launch tries again, and reports it.
  return;
}

bool Workspace::isLarge() const { return memory_.size() > tuning::keptScratchBytes; }

void Workspace::trim() {
  if (isLarge() && neededBytes_ <= memory_.size() / 2) memory_ = {};
  neededBytes_ = 0;
}

void Workspace::run(abi::Entry entry, const abi::Launch &launch, Interval groups) {
  if (!stack_) stack_ = makeStack();
  Memory memory = memoryFor(launch);
  auto call = [&] { entry(&launch, memory.local, memory.scratch, groups.begin, groups.end); };
  processor::runKernel(
      &call, [](void *closure) { (*static_cast<decltype(call) *>(closure))(); }, stack_.get() + tuning::stackBytes);
}

} // namespace weft::cpu
