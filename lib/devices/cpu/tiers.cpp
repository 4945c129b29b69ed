#include "devices/cpu/tiers.h"

#include "binary/compiler_client.h"
#include "devices/cpu/tuning.h"
#include "support/error.h"
#include "support/log.h"
#include "support/settings.h"

#include <cstring>

namespace weft::cpu {
namespace {

// Values of `Setting::CpuTier`.
constexpr uint64_t firstTier = 1, secondTier = 2;

} // namespace

void Tiers::Record::read(const Code &code) {
  // Launches may be enqueued far ahead of those that run.
  float time = code.nanosecondsPerItem.load(std::memory_order_relaxed);
  if (time == std::exchange(latest, time)) return;
  best = readings++ ? std::min(best, time) : time;
}

Tiers::Tiers(driver::CodeStore &store, const KernelInfo &kernel, const Specialization &specialization,
             std::span<std::byte> globals)
    : store_(store), specialization_(specialization), first_(kernel, store.get(kernel.name, specialization), globals),
      demandedTier_(number(Setting::CpuTier)) {}

const Code &Tiers::choose(const driver::Launch &launch) try {
  const KernelCode &first = first_.generated;
  if ((first.shapingArguments.empty() && !first.mayInterchange) || demandedTier_ == firstTier) return first_;
  auto holds = [&](const FixedArgument &fixed) { return valueOf(fixed.index, launch) == fixed.value; };
  for (HotCode &hot : hot_)
    if (std::ranges::all_of(hot.arguments, holds)) return use(hot);
  if (hot_.size() == tuning::hotVersions || !observe(launch)) return first_;

  HotCode &hot = hot_.emplace_back(steady_, &first_, record_.best);
  build(hot, steady_.empty() || (demandedTier_ == secondTier && first.mayInterchange));
  return use(hot);
} catch (const std::exception &error) {
  log(fmt::format("kernel {} keeps its first code: {}", first_.kernel.name, error.what()));
  return first_;
}

uint64_t Tiers::valueOf(uint32_t argument, const driver::Launch &launch) const {
  const ArgumentInfo &info = first_.kernel.arguments[argument];
  uint64_t value = 0;
  std::memcpy(&value, launch.arguments.begin() + info.offset, info.size);
  return value;
}

bool Tiers::observe(const driver::Launch &launch) {
  if (!std::exchange(isObserving_, true)) {
    steady_.clear();
    for (uint32_t index : first_.generated.shapingArguments) steady_.push_back({index, valueOf(index, launch)});
    nanoseconds_ = 0;
    record_ = {};
  }
  std::erase_if(steady_, [&](const FixedArgument &fixed) { return valueOf(fixed.index, launch) != fixed.value; });
  record_.read(first_);
  nanoseconds_ += record_.latest * static_cast<float>(volume(launch.range.global));
  // A kernel is hot once it has run for about as long as another build would.
  auto buildNanoseconds = static_cast<float>(first_.generated.image.size() * tuning::buildNanosecondsPerByte);
  if (demandedTier_ != secondTier && (nanoseconds_ < buildNanoseconds || record_.readings < tuning::trialLaunches))
    return false;
  isObserving_ = false;
  return !steady_.empty() || first_.generated.mayInterchange;
}

void Tiers::build(HotCode &hot, bool interchanges) {
  hot.interchanges = interchanges;
  hot.pending = askCompilerInBackground(GenerateRequest{store_.module().bitcode, first_.kernel.name, store_.target(),
                                                        specialization_, hot.arguments, interchanges});
}

const Code &Tiers::use(HotCode &hot) {
  bool isDemanded = demandedTier_ == secondTier;
  if (hot.pending.valid() &&
      (isDemanded || hot.pending.wait_for(std::chrono::seconds(0)) == std::future_status::ready)) {
    Reply reply = hot.pending.get();
    require(reply.outcome == Outcome::Success, CL_OUT_OF_RESOURCES, "{}", reply.log);
    hot.candidate = &loaded_.emplace_back(first_.kernel, std::move(reply.code), first_.globals, &first_);
    hot.record = {};
  }
  if (!hot.candidate) return *hot.best;
  hot.record.read(*hot.candidate);
  if (isDemanded || hot.record.readings < tuning::trialLaunches) return *hot.candidate;

  const Code *tried = std::exchange(hot.candidate, nullptr);
  log(fmt::format("kernel {} takes {:.2f} of its time with {} of its arguments as constants{}", first_.kernel.name,
                  hot.record.best / hot.bestTime, hot.arguments.size(),
                  hot.interchanges ? " and its loop outside the work-items" : ""));
  if (hot.record.best < hot.bestTime) std::tie(hot.best, hot.bestTime) = std::pair(tried, hot.record.best);
  if (!hot.interchanges && tried->generated.mayInterchange) build(hot, true);
  return *hot.best;
}

} // namespace weft::cpu
