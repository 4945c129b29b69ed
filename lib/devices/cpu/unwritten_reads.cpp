#include "devices/cpu/unwritten_reads.h"

#include <algorithm>

namespace weft::cpu {

bool UnwrittenReads::visit(const abi::Site &site, Interval bytes) {
  driver::Shadow *shadow = shadowAt(bytes.begin);
  if (!shadow) return false;
  if (site.usesContents && shadow->isUnwritten(bytes)) return true;
  if (site.writes()) shadow->markWritten(bytes);
  return false;
}

bool UnwrittenReads::isBlank(Interval image) {
  if (std::ranges::count(writtenImages_, image.begin)) return false;
  if (driver::Shadow *shadow = shadowAt(image.begin); shadow && shadow->isUnwritten(image)) return true;
  writtenImages_.push_back(image.begin);
  return false;
}

driver::Shadow *UnwrittenReads::shadowAt(uint64_t address) {
  for (const auto &[bytes, shadow] : recent_)
    if (address - bytes.begin < bytes.size()) return shadow.get();
  return (recent_[lookups_++ % recent_.size()] = driver::Shadow::at(address)).shadow.get();
}

} // namespace weft::cpu
