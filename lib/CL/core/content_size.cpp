#include "CL/core/content_size.h"

#include "CL/core/event.h"

#include <cstring>

namespace weft {
namespace {

/// A copy's first use is its source.
bool isCopied(cl_command_type type, size_t use) { return type == CL_COMMAND_COPY_BUFFER && use == 0; }

void shortenCopy(Work &work, uint64_t size) {
  auto &copy = std::get<driver::Copy>(work.command);
  for (Region *region : {&copy.source.region, &copy.target.region}) *region = Region::linear(region->start, size);
  work.uses[1].bytes.end = work.uses[1].bytes.begin + size;
}

} // namespace

bool ContentSizes::find(const Work &work, cl_command_type type, const Device &device) {
  for (size_t index = 0; const Use &use : work.uses) {
    Ref<MemoryObject> size = use.memory->contentSize();
    if (size && use.access != Access::Overwrite &&
        (isCopied(type, index) || !use.memory->isValidOn(use.onHost ? nullptr : &device, use.bytes)))
      counts_.push_back({index, std::move(size)});
    ++index;
  }
  return !counts_.empty();
}

void ContentSizes::fetch(Events &prerequisites) const {
  // The command's own prerequisites have ended by now.
  for (const Count &count : counts_)
    count.buffer->acquire(nullptr, {0, sizeof(uint64_t)}, Access::Read, prerequisites, 0);
}

void ContentSizes::apply(Work &work, cl_command_type type) {
  for (const auto &[index, buffer] : std::exchange(counts_, {})) {
    uint64_t count = 0;
    std::memcpy(&count, buffer->host(), sizeof count);
    Use whole = work.uses[index];
    uint64_t end = work.uses[index].bytes.end = std::clamp(count, whole.bytes.begin, whole.bytes.end);
    if (isCopied(type, index)) shortenCopy(work, end - whole.bytes.begin);
    // The command may write beyond the old content.
    if (whole.access == Access::Write)
      work.uses.append({whole.memory, {end, whole.bytes.end}, Access::Overwrite, whole.onHost});
  }
}

} // namespace weft
