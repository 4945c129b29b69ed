#include "cuda/stand_in/thread.h"

namespace stand_in {
namespace {

using State = Thread::State;

/// So that a thread which spins lets the others go on.
constexpr int instructionsPerTurn = 20'000;

void takeTurn(Thread &thread) {
  for (int count = 0; count < instructionsPerTurn && thread.state == State::Running; ++count) {
    const Instruction &instruction = *thread.next++;
    if ((thread.read(instruction.guard) & 1) != instruction.skipIf) instruction.step(thread);
  }
}

template <class Visit> void forEachLane(std::span<Thread> warp, uint32_t mask, Visit visit) {
  for (unsigned lane = 0; lane < warp.size(); ++lane)
    if (mask >> lane & 1 && warp[lane].state != State::Exited) visit(warp[lane], lane);
}

/// Lets the threads in the mask of `first` go on, if all that have not exited are at the same kind of instruction.
void meetInWarp(std::span<Thread> warp, unsigned first) {
  const Meeting wanted = warp[first].meeting;
  if (!(wanted.mask >> first & 1))
    fail(Result::IllegalInstruction, "lane {} is not in its mask {:#x}", first, wanted.mask);
  bool isComplete = true;
  uint32_t present = 0, votes = 0, total = 0;
  forEachLane(warp, wanted.mask, [&](const Thread &thread, unsigned lane) {
    isComplete &= thread.state == State::Waiting && thread.meeting.kind == wanted.kind &&
                  thread.meeting.mask == wanted.mask && thread.meeting.action == wanted.action &&
                  thread.meeting.combine == wanted.combine;
    if (wanted.combine) total = present ? wanted.combine(total, thread.meeting.value) : thread.meeting.value;
    present |= 1U << lane;
    votes |= (thread.meeting.value & 1) << lane;
  });
  if (!isComplete) return;
  if (wanted.action && present != ~0U) fail(Result::IllegalInstruction, "only lanes {:#x} run wmma", present);
  if (wanted.action) (*wanted.action)(warp);
  forEachLane(warp, wanted.mask, [&](Thread &thread, unsigned) {
    unsigned source = thread.meeting.lane % warpSize;
    if (wanted.kind == Meeting::Kind::Vote) thread.write(thread.meeting.result, votes);
    if (wanted.kind == Meeting::Kind::Reduction) thread.write(thread.meeting.result, total);
    if (wanted.kind == Meeting::Kind::Shuffle)
      thread.write(thread.meeting.result, present >> source & 1 ? warp[source].meeting.value : 0xA5A5A5A5);
    thread.state = State::Running;
  });
}

bool isAtBarrier(const Thread &thread) {
  return thread.state == State::Waiting && thread.meeting.kind == Meeting::Kind::Barrier;
}

void advanceWarp(std::span<Thread> warp) {
  std::ranges::for_each(warp, takeTurn);
  for (unsigned lane = 0; lane < warp.size(); ++lane)
    if (warp[lane].state == State::Waiting && !isAtBarrier(warp[lane])) meetInWarp(warp, lane);
}

void passBarrier(std::span<Thread> threads) {
  const Instruction *place = nullptr;
  for (Thread &thread : threads) {
    if (thread.state == State::Exited) continue;
    if (!isAtBarrier(thread)) fail(Result::LaunchFailed, "threads wait for each other for ever");
    if (place && place != thread.next) fail(Result::LaunchFailed, "threads are at different aligned barriers");
    place = thread.next;
    thread.state = State::Running;
  }
}

void runBlock(std::span<Thread> threads) {
  auto count = [&](State state) { return std::ranges::count(threads, state, &Thread::state); };
  while (count(State::Running)) {
    for (size_t first = 0; first < threads.size(); first += warpSize)
      advanceWarp(threads.subspan(first, std::min<size_t>(warpSize, threads.size() - first)));
    if (!count(State::Running)) passBarrier(threads);
  }
}

template <class Visit> void forEachPoint(const std::array<unsigned, 3> &size, Visit visit) {
  for (unsigned z = 0; z < size[2]; ++z)
    for (unsigned y = 0; y < size[1]; ++y)
      for (unsigned x = 0; x < size[0]; ++x) visit(std::array{x, y, z});
}

} // namespace

void run(const Launch &launch) {
  std::vector<std::byte> shared(launch.sharedBytes);
  std::vector<Thread> threads(size_t{launch.block[0]} * launch.block[1] * launch.block[2]);
  for (Thread &thread : threads) {
    thread.launch = &launch;
    thread.shared = shared;
  }
  forEachPoint(launch.grid, [&](const auto &blockId) {
    std::ranges::fill(shared, std::byte{0xA5});
    Thread *next = threads.data();
    forEachPoint(launch.block, [&](const auto &threadId) { next++->start(threadId, blockId); });
    runBlock(threads);
  });
}

} // namespace stand_in
