#include "devices/cpu/objects.h"

#include "devices/common/shadow_memory.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <bit>
#include <cstring>

namespace weft::cpu {
namespace {

constexpr abi::Object nowhere{};

uint64_t addressOf(const std::byte *pointer) { return reinterpret_cast<uintptr_t>(pointer); }

bool contains(Interval outer, Interval inner) { return outer.begin <= inner.begin && inner.end <= outer.end; }

Interval bytesOf(const abi::Object &object) { return {object.start, object.start + object.size}; }

bool mayBeUnwritten(Interval bytes) {
  std::shared_ptr<driver::Shadow> shadow = bytes.size() ? driver::Shadow::at(bytes.begin).shadow : nullptr;
  return shadow && !shadow->isComplete();
}

uint64_t firstPixelOf(uint64_t imageArgument) {
  constexpr uint64_t addressBits = (uint64_t{1} << abi::imageTagShift) - 1;
  return addressOf(std::bit_cast<const abi::Image *>(imageArgument & addressBits)->pixels);
}

/// Null if the address is in no program or library.
const void *libraryAt(const void *address) {
  dl_find_object found{};
  return _dl_find_object(const_cast<void *>(address), &found) == 0 ? found.dlfo_link_map : nullptr;
}

} // namespace

Objects::Objects(const driver::Launch &command, const abi::Launch &launch, Workspace::Memory memory)
    : code_(static_cast<const Code &>(*command.code)), reachesSystem_(command.hasBarePointers) {
  if (command.sharedBlocks) sharedBlocks_ = *command.sharedBlocks;
  std::vector<std::pair<size_t, uint64_t>> barePointers;
  const driver::Binding *binding = command.bindings.begin();
  for (const ArgumentInfo &info : code_.kernel.arguments) {
    arguments_.push_back(nullptr);
    if (!info.isBound()) continue;
    uint64_t size = binding++->size, value = 0;
    std::memcpy(&value, launch.arguments + info.offset, sizeof value);
    if (info.kind == ArgumentKind::Local) value += addressOf(memory.local);
    if (info.kind == ArgumentKind::Image) {
      uint64_t start = firstPixelOf(value);
      pixels_.isTracked |= images_.emplace_back(describe(info, {start, start + size})).isTracked;
    } else if (value && !size && info.kind != ArgumentKind::Local) {
      barePointers.emplace_back(arguments_.size() - 1, value);
    } else {
      arguments_.back() = &exact_.emplace_back(describe(info, {value, value + size}));
    }
  }
  known_.assign(exact_.begin(), exact_.end());
  known_.push_back({addressOf(memory.local), code_.kernel.localBytes, false, "the local variables"});
  known_.push_back({addressOf(memory.scratch), launch.scratchBytes, false, "private memory"});
  known_.push_back({addressOf(code_.globals.data()), code_.globals.size(), false, "the program's variables"});

  for (auto [index, address] : barePointers) {
    const abi::Object &found = *(arguments_[index] = &locate(address));
    if (&found == &nowhere) continue;
    abi::Object *block = blockAt(address);
    (&found == block ? *block : known_[&found - known_.data()]).name = describe(code_.kernel.arguments[index], {}).name;
  }
}

abi::Object Objects::describe(const ArgumentInfo &info, Interval bytes) {
  names_.push_back(fmt::format("argument '{}'", info.name));
  return {bytes.begin, bytes.size(), mayBeUnwritten(bytes), names_.back().c_str()};
}

abi::Object *Objects::blockAt(uint64_t address) {
  auto after = std::ranges::upper_bound(sharedBlocks_, address, {}, &Interval::begin);
  if (after == sharedBlocks_.begin() || address > std::prev(after)->end) return nullptr;
  const Interval &bytes = *std::prev(after);
  auto [entry, isNew] = usedBlocks_.try_emplace(bytes.begin);
  if (isNew) entry->second = {bytes.begin, bytes.size(), mayBeUnwritten(bytes), "shared virtual memory"};
  return &entry->second;
}

const abi::Object *Objects::imageAt(uint64_t address) const {
  auto image = std::ranges::find_if(images_, [&](const abi::Object &one) { return address - one.start < one.size; });
  return image == images_.end() ? nullptr : &*image;
}

const abi::Object &Objects::locate(uint64_t address) {
  const abi::Object *behind = &nowhere;
  for (const abi::Object &object : known_) {
    if (address - object.start < object.size) return object;
    if (object.size && address == bytesOf(object).end) behind = &object;
  }
  const abi::Object *block = blockAt(address);
  return block ? *block : *behind;
}

bool Objects::permits(const abi::Object &object, Interval bytes, bool writes) {
  bool wasLocated = &object == &nowhere || &object == blockAt(object.start) ||
                    std::ranges::any_of(known_, [&](auto &one) { return &one == &object; });
  if (!wasLocated) return false;
  if (std::ranges::any_of(known_, [&](const abi::Object &other) { return contains(bytesOf(other), bytes); }))
    return true;
  if (const abi::Object *block = blockAt(bytes.begin); block && contains(bytesOf(*block), bytes)) return true;
  if (&object != &nowhere) return false;
  // The code's own constants are in its library.
  bool isOwn = libraryAt(std::bit_cast<void *>(bytes.begin)) == libraryAt(reinterpret_cast<void *>(code_.entry));
  return (reachesSystem_ || isOwn) && isMapped(bytes, writes);
}

bool Objects::isMapped(Interval bytes, bool writes) {
  if (contains(mapped_[writes], bytes)) return true;
  const uint64_t pageBytes = getpagesize();
  Interval pages{bytes.begin / pageBytes * pageBytes, roundUp(bytes.end, pageBytes)};
  if (pages.end <= pages.begin ||
      madvise(std::bit_cast<void *>(pages.begin), pages.size(), writes ? MADV_POPULATE_WRITE : MADV_POPULATE_READ) != 0)
    return false;
  mapped_[writes] = pages;
  return true;
}

} // namespace weft::cpu
