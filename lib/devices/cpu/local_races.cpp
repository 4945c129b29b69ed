#include "devices/cpu/local_races.h"

namespace weft::cpu {
namespace {

using Visit = LocalRaces::Visit;

/// One of the two writes.
bool race(const Visit &earlier, const Visit &now) {
  if (earlier.epoch != now.epoch || earlier.item == now.item) return false;
  if (earlier.site->isAtomic() && now.site->isAtomic()) return false;
  return earlier.subGroup != now.subGroup || earlier.subGroupEpoch == now.subGroupEpoch;
}

} // namespace

const Visit *LocalRaces::visit(const Visit &now, uint64_t offset, uint64_t bytes) {
  for (uint64_t byte = offset; byte < offset + bytes; ++byte)
    if (const Visit *other = now.site->writes() ? write(history_[byte], now, memory_[byte]) : read(history_[byte], now))
      return other;
  return nullptr;
}

const Visit *LocalRaces::read(History &history, const Visit &now) {
  if (race(history.write, now)) return &history.write;
  auto &[first, last] = history.reads;
  if (first.epoch != now.epoch)
    first = now;
  else if (first.item != now.item)
    last = now;
  return nullptr;
}

const Visit *LocalRaces::write(History &history, const Visit &now, std::byte value) {
  bool followsPlainWrite = history.write.epoch == now.epoch && !history.write.site->isAtomic();
  // Work-items often all set one flag, and no order of theirs would give another result.
  bool isRepeat = followsPlainWrite && !now.site->isAtomic() && history.value == value;
  if (!isRepeat)
    for (const Visit *earlier : {&history.write, &history.reads[0], &history.reads[1]})
      if (race(*earlier, now)) return earlier;
  if (!followsPlainWrite || !now.site->isAtomic()) history.write = now;
  history.value = value;
  return nullptr;
}

} // namespace weft::cpu
