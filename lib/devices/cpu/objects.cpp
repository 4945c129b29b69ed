#include "devices/cpu/objects.h"

#include <dlfcn.h>
#include <sys/mman.h>

#include <bit>
#include <cstring>

namespace weft::cpu {
namespace {

constexpr abi::Object nowhere{};
constexpr uint64_t pageBytes = 4096;

uint64_t addressOf(const std::byte *pointer) { return reinterpret_cast<uintptr_t>(pointer); }

bool contains(Interval outer, Interval inner) { return outer.begin <= inner.begin && inner.end <= outer.end; }

Interval bytesOf(const abi::Object &object) { return {object.start, object.start + object.size}; }

/// Null if the address is in no program or library.
const void *libraryAt(const void *address) {
  dl_find_object found{};
  return _dl_find_object(const_cast<void *>(address), &found) == 0 ? found.dlfo_link_map : nullptr;
}

} // namespace

Objects::Objects(const driver::Launch &command, const abi::Launch &launch, Workspace::Memory memory)
    : code_(static_cast<const Code &>(*command.code)), reachesSystem_(command.largestBuffer == UINT64_MAX) {
  std::vector<std::pair<size_t, uint64_t>> barePointers;
  const uint64_t *nextSize = command.sizes.begin();
  for (const ArgumentInfo &info : code_.kernel.arguments) {
    arguments_.push_back(nullptr);
    if (info.kind == ArgumentKind::Value || info.kind == ArgumentKind::Sampler) continue;
    uint64_t size = *nextSize++, value = 0;
    std::memcpy(&value, launch.arguments + info.offset, sizeof value);
    if (info.kind == ArgumentKind::Local)
      arguments_.back() = &argument(info, addressOf(memory.local) + value, size);
    else if (value && !size)
      barePointers.emplace_back(arguments_.size() - 1, value);
    else if (info.kind != ArgumentKind::Image)
      arguments_.back() = &argument(info, value, size);
  }
  known_.assign(exact_.begin(), exact_.end());
  known_.push_back({addressOf(memory.local), code_.kernel.localBytes, "the local variables"});
  known_.push_back({addressOf(memory.scratch), launch.scratchBytes, "private memory"});
  known_.push_back({addressOf(code_.globals.data()), code_.globals.size(), "the program's variables"});
  for (Interval block : command.sharedBlocks) known_.push_back({block.begin, block.size(), "shared virtual memory"});

  for (auto [index, address] : barePointers) {
    const abi::Object &block = *(arguments_[index] = &locate(address));
    if (&block == &nowhere) continue;
    known_[&block - known_.data()].name = argument(code_.kernel.arguments[index], block.start, block.size).name;
  }
}

const abi::Object &Objects::argument(const ArgumentInfo &info, uint64_t start, uint64_t size) {
  names_.push_back(fmt::format("argument '{}'", info.name));
  return exact_.emplace_back(abi::Object{start, size, names_.back().c_str()});
}

const abi::Object &Objects::locate(uint64_t address) const {
  const abi::Object *behind = &nowhere;
  for (const abi::Object &object : known_) {
    if (address - object.start < object.size) return object;
    if (object.size && address == bytesOf(object).end) behind = &object;
  }
  return *behind;
}

bool Objects::permits(const abi::Object &object, Interval bytes, bool writes) {
  bool wasLocated = &object == &nowhere || std::ranges::any_of(known_, [&](auto &one) { return &one == &object; });
  if (!wasLocated) return false;
  if (std::ranges::any_of(known_, [&](const abi::Object &other) { return contains(bytesOf(other), bytes); }))
    return true;
  if (&object != &nowhere) return false;
  // The code's own constants are in its library.
  bool isOwn = libraryAt(std::bit_cast<void *>(bytes.begin)) == libraryAt(reinterpret_cast<void *>(code_.entry));
  return (reachesSystem_ || isOwn) && isMapped(bytes, writes);
}

bool Objects::isMapped(Interval bytes, bool writes) {
  if (contains(mapped_[writes], bytes)) return true;
  Interval pages{bytes.begin / pageBytes * pageBytes, roundUp(bytes.end, pageBytes)};
  if (pages.end <= pages.begin ||
      madvise(std::bit_cast<void *>(pages.begin), pages.size(), writes ? MADV_POPULATE_WRITE : MADV_POPULATE_READ) != 0)
    return false;
  mapped_[writes] = pages;
  return true;
}

} // namespace weft::cpu
