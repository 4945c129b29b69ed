#include "devices/common/shadow_memory.h"

#include "support/fork.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>
#include <mutex>

namespace weft::driver {
namespace {

/// No program is likely to store this word. It is a tiny `float` and two finite `half`s, so a sampler that gives an
/// unwritten pixel a weight of zero gets the same result as without checks.
constexpr std::array<uint8_t, 4> freshPattern{0xC5, 0xB7, 0xD3, 0xA9};

/// Neighbours within an aligned block of this size must hold the pattern too, which rules out a chance match in data.
constexpr uint64_t witnessBytes = 16;

uint8_t &byteAt(uint64_t address) { return *std::bit_cast<uint8_t *>(address); }
bool holdsPattern(uint64_t address) { return byteAt(address) == freshPattern[address % freshPattern.size()]; }

struct ShadowTable {
  ForkSafeLock mutex;
  std::map<uint64_t, std::shared_ptr<Shadow>> byStart;
};
ShadowTable &shadowTable = *new ShadowTable;

} // namespace

Shadow::Shadow(Interval bytes) : bytes_(bytes), states_(bytes.size()), writtenUpTo_(bytes.begin) {
  std::memset(states_.data(), static_cast<int>(State::Unwritten), states_.size());
  for (uint64_t address = bytes.begin; address < bytes.end; ++address)
    byteAt(address) = freshPattern[address % freshPattern.size()];
}

Shadow::Found Shadow::at(uint64_t address) {
  std::lock_guard lock(shadowTable.mutex);
  auto after = shadowTable.byStart.upper_bound(address);
  Interval gap{0, after == shadowTable.byStart.end() ? UINT64_MAX : after->first};
  if (after != shadowTable.byStart.begin()) {
    const std::shared_ptr<Shadow> &shadow = std::prev(after)->second;
    if (address < shadow->bytes_.end) return {shadow->bytes_, shadow};
    gap.begin = shadow->bytes_.end;
  }
  return {gap, nullptr};
}

std::atomic_ref<Shadow::State> Shadow::stateAt(uint64_t address) const {
  return std::atomic_ref(reinterpret_cast<State *>(states_.data())[address - bytes_.begin]);
}

Interval Shadow::clipped(Interval bytes) const {
  return {std::clamp(bytes.begin, bytes_.begin, bytes_.end), std::clamp(bytes.end, bytes_.begin, bytes_.end)};
}

void Shadow::markWritten(Interval bytes) {
  for (auto [address, end] = clipped(bytes); address < end; ++address)
    stateAt(address).store(State::Written, std::memory_order_relaxed);
}

void Shadow::markExposed(Interval bytes) {
  // A command may be writing them meanwhile.
  for (auto [address, end] = clipped(bytes); address < end; ++address)
    if (State state = stateAt(address).load(std::memory_order_relaxed); state == State::Unwritten)
      stateAt(address).compare_exchange_strong(state, State::Exposed, std::memory_order_relaxed);
}

void Shadow::markCopied(Interval bytes, const Shadow &from, uint64_t source) {
  for (auto [address, end] = clipped(bytes); address < end; ++address) {
    const uint64_t origin = source + (address - bytes.begin);
    State state = origin < from.bytes_.end ? from.stateAt(origin).load(std::memory_order_relaxed) : State::Written;
    // The host may still have a pointer to the target.
    if (state == State::Unwritten && stateAt(address).load(std::memory_order_relaxed) != State::Unwritten)
      state = State::Exposed;
    stateAt(address).store(state, std::memory_order_relaxed);
    if (state != State::Written && address < writtenUpTo_) writtenUpTo_ = address;
  }
}

bool Shadow::isUnwritten(Interval bytes) const {
  if (bytes.size() == 0 || clipped(bytes).size() != bytes.size()) return false;
  for (uint64_t address = bytes.begin; address < bytes.end; ++address) {
    State state = stateAt(address).load(std::memory_order_relaxed);
    if (state == State::Written || !holdsPattern(address)) return false;
    // One in 256 of the lone bytes that the host writes would match.
    if (state == State::Exposed && bytes.size() < freshPattern.size()) return false;
  }
  const State own = stateAt(bytes.begin).load(std::memory_order_relaxed);
  for (auto [address, end] = clipped({bytes.begin / witnessBytes * witnessBytes, roundUp(bytes.end, witnessBytes)});
       address < end; ++address)
    if (stateAt(address).load(std::memory_order_relaxed) == own && !holdsPattern(address)) return false;
  return true;
}

bool Shadow::isComplete() {
  uint64_t address = writtenUpTo_;
  while (address < bytes_.end && stateAt(address).load(std::memory_order_relaxed) == State::Written) ++address;
  writtenUpTo_ = address;
  return address == bytes_.end;
}

ShadowedMemory::ShadowedMemory(uint64_t address, uint64_t size) : address_(address) {
  auto shadow = std::make_shared<Shadow>(Interval{address, address + size});
  std::lock_guard lock(shadowTable.mutex);
  shadowTable.byStart.emplace(address, std::move(shadow));
  ++Shadow::count_;
}

ShadowedMemory::~ShadowedMemory() {
  // It is freed after the lock is released.
  decltype(shadowTable.byStart)::node_type entry;
  std::lock_guard lock(shadowTable.mutex);
  entry = shadowTable.byStart.extract(address_);
  --Shadow::count_;
}

void exposeToHost(Interval bytes) {
  if (!Shadow::isInUse()) return;
  if (std::shared_ptr<Shadow> shadow = Shadow::at(bytes.begin).shadow) shadow->markExposed(bytes);
}

} // namespace weft::driver
