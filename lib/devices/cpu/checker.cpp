#include "devices/cpu/checker.h"

#include "devices/cpu/local_races.h"
#include "devices/cpu/objects.h"
#include "devices/cpu/unwritten_reads.h"
#include "support/current_error.h"
#include "support/log.h"
#include "support/settings.h"

#include <fmt/ranges.h>

namespace weft::cpu {
namespace {

using abi::Site;

const char *verb(const Site &site) { return site.writes() ? "writes" : "reads"; }

/// The driver's side of `abi::Checks`, for one thread.
class Checker : abi::Checks {
public:
  Checker(const driver::Launch &command, const abi::Launch &launch, Workspace &workspace, std::atomic<bool> &hasFault)
      : code_(static_cast<const Code &>(*command.code)), launch_(launch), workspace_(workspace), hasFault_(hasFault),
        memory_(workspace.memoryFor(launch)), objects_(command, launch, memory_),
        // A lock orders the accesses that it guards, which takes more than barriers to see.
        watchedBytes_(code_.generated.mayLock ? 0 : launch.localBytes), races_({memory_.local, watchedBytes_}) {
    launch_.checks = this;
    arguments = objects_.arguments();
    pixels = &objects_.pixels();
    locate = onLocate;
    stray = call<&Checker::onStray>;
    touch = call<&Checker::onTouch>;
    arrive = call<&Checker::onArrival>;
    track = call<&Checker::onTrack>;
  }

  void run(Interval groups) {
    for (uint64_t group = groups.begin; group < groups.end && !hasFault_; ++group) {
      begin(group);
      workspace_.run(code_.entry, launch_, {group, group + 1});
      checkAllArrived();
    }
    if (!fault_) return;
    // The log hears of every command that fails.
    if (!isEnabled(Setting::Log)) announce(fault_->what());
    throw Error(*fault_);
  }

private:
  struct Item {
    uint64_t barriers = 0;
    uint32_t subGroupBarriers = 0;
  };

  /// No exception may pass through the kernel.
  template <auto method, class... Values> static uint32_t call(Checks *checks, Values... values) noexcept {
    auto &self = *static_cast<Checker *>(checks);
    try {
      if (!self.hasFault_) (self.*method)(values...);
    } catch (const std::exception &) {
      self.hasFault_ = true;
      self.fault_ = currentError();
    }
    return !self.hasFault_;
  }

  /// After a failure, the empty object leads to `stray`, which ends the work-item.
  static const abi::Object *onLocate(Checks *checks, uint64_t address) noexcept {
    static constexpr abi::Object empty{};
    auto &self = *static_cast<Checker *>(checks);
    try {
      return &self.objects_.locate(address);
    } catch (const std::exception &) {
      self.hasFault_ = true;
      self.fault_ = currentError();
      return &empty;
    }
  }

  void begin(uint64_t group) {
    for (size_t axis = 0; axis < 3; ++axis) {
      uint64_t start = group % launch_.groupCount[axis] * launch_.localSize[axis];
      group /= launch_.groupCount[axis];
      origin_[axis] = launch_.globalOffset[axis] + start;
      size_[axis] = std::min(launch_.localSize[axis], launch_.globalSize[axis] - start);
    }
    firstEpoch_ += barriers_ + 1;
    barriers_ = 0;
    if (code_.kernel.observesGroups) items_.assign(volume(size_), {});
  }

  void onStray(const Site *site, uint64_t item, const abi::Object *object, uint64_t offset, uint64_t bytes) {
    uint64_t address = object->start + offset;
    if (!bytes) return;
    if (objects_.permits(*object, {address, saturatingAdd(address, bytes)}, site->writes())) {
      // The bytes are in some other memory, which may be tracked though `object` is not.
      if (!object->isTracked) onTrack(site, item, object, address, bytes);
      return;
    }
    std::string where = !object->name   ? fmt::format("address {:#x}, which is in none of the kernel's memory", address)
                        : !object->size ? fmt::format("{}, which is null", object->name)
                                        : fmt::format("offset {} of {}, which has {} bytes",
                                                      static_cast<int64_t>(offset), object->name, object->size);
    report("out of bounds", *site, item, fmt::format("{} {} bytes at {}", verb(*site), bytes, where));
  }

  void onTrack(const Site *site, uint64_t item, const abi::Object *object, uint64_t address, uint64_t bytes) {
    if (!unwrittenReads_.visit(*site, {address, address + bytes})) return;
    std::string what;
    if (object == pixels) {
      const abi::Object *image = objects_.imageAt(address);
      if (!image || !unwrittenReads_.isBlank({image->start, image->start + image->size})) return;
      what = fmt::format("a pixel of {}", image->name);
    } else if (const abi::Object &home = address - object->start < object->size ? *object : objects_.locate(address);
               home.name) {
      what = fmt::format("{} bytes at offset {} of {}", bytes, address - home.start, home.name);
    } else {
      what = fmt::format("{} bytes at address {:#x}", bytes, address);
    }
    report("uninitialized read", *site, item, fmt::format("reads {}, which nothing has written", what));
  }

  void onTouch(const Site *site, uint64_t item, const abi::Object *object, uint64_t offset, uint64_t address,
               uint64_t bytes) {
    uint64_t start = address - reinterpret_cast<uintptr_t>(memory_.local);
    if (start >= watchedBytes_) return;
    const Item &state = items_[item];
    const LocalRaces::Visit *other =
        races_.visit({site, firstEpoch_ + state.barriers, static_cast<uint16_t>(item),
                      static_cast<uint16_t>(item / code_.generated.tile[0]), state.subGroupBarriers},
                     start, std::min(bytes, watchedBytes_ - start));
    if (!other) return;
    report("race on local memory", *site, item,
           fmt::format("{} offset {} of {}, which work-item {} {} at {} with no barrier between them", verb(*site),
                       offset, object->name ? object->name : "local memory", idOf(other->item), verb(*other->site),
                       other->site->place));
  }

  /// All work-items come to one barrier before any comes to the next.
  void onArrival(const Site *site, uint64_t item) {
    if (site->kind == Site::Kind::SubGroupBarrier) {
      ++items_[item].subGroupBarriers;
    } else if (++items_[item].barriers > barriers_) {
      checkAllArrived();
      ++barriers_;
      barrier_ = site;
      firstArrival_ = item;
    } else if (site != barrier_) {
      report("barrier divergence", *site, item,
             fmt::format("waits at this barrier, and work-item {} at the one at {}", idOf(firstArrival_),
                         barrier_->place));
    }
  }

  void checkAllArrived() {
    auto absent = std::ranges::find_if(items_, [&](const Item &item) { return item.barriers < barriers_; });
    if (absent == items_.end()) return;
    report(
        "barrier divergence", *barrier_, firstArrival_,
        fmt::format("waits at this barrier, and work-item {} ends without reaching it", idOf(absent - items_.begin())));
  }

  /// The global id.
  std::string idOf(uint64_t item) const {
    Extent id{origin_[0] + item % size_[0], origin_[1] + item / size_[0] % size_[1],
              origin_[2] + item / size_[0] / size_[1]};
    return fmt::format("({})", fmt::join(std::span(id).first(launch_.dimensions), ", "));
  }

  void report(std::string_view kind, const Site &site, uint64_t item, const std::string &deed) {
    Error fault(CL_OUT_OF_RESOURCES, fmt::format("{}: {} in kernel '{}': work-item {} {}", site.place, kind,
                                                 code_.kernel.name, idOf(item), deed));
    if (!hasFault_.exchange(true)) fault_ = fault;
  }

  const Code &code_;
  abi::Launch launch_;
  Workspace &workspace_;
  std::atomic<bool> &hasFault_;
  const Workspace::Memory memory_;
  Objects objects_;
  const uint64_t watchedBytes_;
  LocalRaces races_;
  UnwrittenReads unwrittenReads_;
  std::optional<Error> fault_;

  // Of the group that is running:
  Extent origin_{}, size_{};
  std::vector<Item> items_;
  uint64_t firstEpoch_ = 0;
  uint64_t barriers_ = 0;         ///< That any work-item has come to.
  const Site *barrier_ = nullptr; ///< The last of them.
  uint64_t firstArrival_ = 0;
};

} // namespace

void runChecked(const driver::Launch &command, const abi::Launch &launch, Workspace &workspace, Interval groups,
                std::atomic<bool> &hasFault) {
  if (!hasFault) Checker(command, launch, workspace, hasFault).run(groups);
}

} // namespace weft::cpu
