#pragma once

#include "binary/check_abi.h"
#include "devices/cpu/code.h"
#include "devices/cpu/workspace.h"

#include <deque>
#include <map>

namespace weft::cpu {

/// The memory that one thread's part of a checked launch may touch.
class Objects {
public:
  Objects(const driver::Launch &command, const abi::Launch &launch, Workspace::Memory memory);

  const abi::Object *const *arguments() const { return arguments_.data(); }

  /// See `abi::Checks`.
  const abi::Object &pixels() const { return pixels_; }
  /// The image argument that has a pixel at the address, or null.
  const abi::Object *imageAt(uint64_t address) const;

  /// The object that the address is in or just behind. If there is none, one of no size and no name.
  const abi::Object &locate(uint64_t address);

  /// Whether an access outside `object` is sound after all, as it may be if `locate` gave that object.
  bool permits(const abi::Object &object, Interval bytes, bool writes);

private:
  abi::Object describe(const ArgumentInfo &info, Interval bytes);
  /// The block of shared virtual memory that the address is in or just behind, or null.
  abi::Object *blockAt(uint64_t address);
  bool isMapped(Interval bytes, bool writes);

  const Code &code_;
  const bool reachesSystem_; ///< The launch has pointers that may lead anywhere in the process.
  std::deque<std::string> names_;
  std::deque<abi::Object> exact_;
  std::vector<abi::Object> images_;
  abi::Object pixels_{};
  // What `locate` chooses from:
  std::vector<abi::Object> known_;
  std::span<const Interval> sharedBlocks_;
  std::map<uint64_t, abi::Object> usedBlocks_; ///< Those of `sharedBlocks_` that it has found, by their starts.
  std::vector<const abi::Object *> arguments_;
  std::array<Interval, 2> mapped_; ///< The last pages that could be read, and written.
};

} // namespace weft::cpu
