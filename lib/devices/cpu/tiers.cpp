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

float timeOf(const Code &code) { return code.nanosecondsPerItem.load(std::memory_order_relaxed); }

float expectedNanoseconds(const Code &code, const driver::Launch &launch) {
  return timeOf(code) * static_cast<float>(volume(launch.range.global));
}

float buildNanoseconds(const Code &code) {
  return static_cast<float>(code.generated.image.size() * tuning::buildNanosecondsPerByte);
}

std::vector<Variant> backwards(const std::vector<Variant> &variants) { return {variants.rbegin(), variants.rend()}; }

} // namespace

void Tiers::Readings::restart(const Code &code) {
  latest_ = timeOf(code);
  times_.clear();
}

void Tiers::Readings::read(const Code &code) {
  // Launches may be enqueued far ahead of those that run.
  float time = timeOf(code);
  if (time != std::exchange(latest_, time) && count() < tuning::trialLaunches)
    times_.insert(std::ranges::upper_bound(times_, time), time);
}

float Tiers::Readings::median() const { return times_[(count() - 1) / 2]; }

Tiers::Tiers(driver::CodeStore &store, const KernelInfo &kernel, const Specialization &specialization,
             std::span<std::byte> globals)
    : store_(store), specialization_(specialization), first_(kernel, store.get(kernel.name, specialization), globals),
      demandedTier_(number(Setting::CpuTier)) {}

const Code &Tiers::choose(const driver::Launch &launch) try {
  const KernelCode &first = first_.generated;
  if ((first.shapingArguments.empty() && first.runnersUp.empty()) || demandedTier_ == firstTier) return first_;
  if (!recalled_) recall();
  auto holds = [&](const FixedArgument &fixed) { return valueOf(fixed.index, launch) == fixed.value; };
  for (HotCode &hot : hot_)
    if (std::ranges::all_of(hot.arguments, holds)) return use(hot, launch);
  if (hot_.size() == *recalled_ + tuning::hotVersions || !observe(launch)) return first_;

  HotCode &hot = hot_.emplace_back(HotCode{steady_, &first_, backwards(first.runnersUp)});
  bool takesRunnerUp = steady_.empty() || (demandedTier_ == secondTier && !hot.untried.empty());
  build(hot, takesRunnerUp ? hot.untried.back() : specialization_.variant);
  return use(hot, launch);
} catch (const std::exception &error) {
  log(fmt::format("kernel {} keeps its first code: {}", first_.kernel.name, error.what()));
  return first_;
}

GenerateRequest Tiers::request() const {
  return {store_.module().bitcode, first_.kernel.name, store_.target(), specialization_};
}

/// A remembered code has the variants that are still to be tried as its runners-up, and no image if it is the first.
void Tiers::recall() {
  recalled_ = 0;
  if (demandedTier_ == secondTier) return;
  for (KernelCode &code : recallFastest(request())) {
    HotCode hot{code.fixedArguments, &first_, backwards(code.runnersUp)};
    if (!code.image.empty()) hot.best = &loaded_.emplace_back(first_.kernel, std::move(code), first_.globals, &first_);
    hot_.push_back(std::move(hot));
    ++*recalled_;
  }
}

uint64_t Tiers::valueOf(uint32_t argument, const driver::Launch &launch) const {
  const ArgumentInfo &info = first_.kernel.arguments[argument];
  uint64_t value = 0;
  std::memcpy(&value, launch.arguments.begin() + info.offset, info.size);
  return value;
}

bool Tiers::observe(const driver::Launch &launch) {
  if (observed_++ == 0) {
    steady_.clear();
    for (uint32_t index : first_.generated.shapingArguments) steady_.push_back({index, valueOf(index, launch)});
    nanoseconds_ = 0;
  }
  std::erase_if(steady_, [&](const FixedArgument &fixed) { return valueOf(fixed.index, launch) != fixed.value; });
  nanoseconds_ += expectedNanoseconds(first_, launch);
  // Constants and loop interchange are likelier to pay than any other runner-up.
  const std::vector<Variant> &others = first_.generated.runnersUp;
  bool isPromising = !steady_.empty() || others.empty() || others.front() == Variant::Interchanged;
  float needed = buildNanoseconds(first_) * (isPromising ? 1 : tuning::runsPerBuild);
  if (demandedTier_ != secondTier && (nanoseconds_ < needed || observed_ < tuning::trialLaunches)) return false;
  observed_ = 0;
  return !steady_.empty() || !others.empty();
}

void Tiers::build(HotCode &hot, Variant variant) {
  std::erase(hot.untried, variant);
  GenerateRequest other = request();
  other.specialization.variant = hot.variant = variant;
  other.fixedArguments = hot.arguments;
  hot.nanoseconds = 0;
  hot.pending = askCompilerInBackground(std::move(other));
}

const Code &Tiers::use(HotCode &hot, const driver::Launch &launch) {
  bool isDemanded = demandedTier_ == secondTier;
  if (hot.pending.valid() && (isDemanded || hot.pending.wait_for(std::chrono::seconds(0)) == std::future_status::ready))
    startTrial(hot);
  if (isDemanded) return hot.candidate ? *hot.candidate : *hot.best;
  if (hot.candidate) judge(hot);
  if (hot.candidate) return (hot.isCandidatesTurn = !hot.isCandidatesTurn) ? *hot.candidate : *hot.best;

  hot.nanoseconds += expectedNanoseconds(*hot.best, launch);
  // Loop interchange may gain many times over, so it does not wait.
  if (!hot.pending.valid() && !hot.untried.empty() &&
      (hot.untried.back() == Variant::Interchanged ||
       hot.nanoseconds > tuning::runsPerBuild * buildNanoseconds(first_)))
    build(hot, hot.untried.back());
  return *hot.best;
}

void Tiers::startTrial(HotCode &hot) {
  Reply reply = hot.pending.get();
  require(reply.outcome == Outcome::Success, CL_OUT_OF_RESOURCES, "{}", reply.log);
  // With constants the model may rank the others anew.
  if (hot.variant == specialization_.variant) hot.untried = backwards(reply.code.runnersUp);
  hot.candidate = &loaded_.emplace_back(first_.kernel, std::move(reply.code), first_.globals, &first_);
  hot.ofCandidate.restart(*hot.candidate);
  hot.ofBest.restart(*hot.best);
}

void Tiers::judge(HotCode &hot) {
  hot.ofCandidate.read(*hot.candidate);
  hot.ofBest.read(*hot.best);
  size_t launches = std::min(hot.ofCandidate.count(), hot.ofBest.count());
  if (launches < 2) return;
  float share = hot.ofCandidate.median() / hot.ofBest.median();
  if (launches < tuning::trialLaunches && share < tuning::hopelessShare && share * tuning::hopelessShare > 1) return;

  log(fmt::format("kernel {} takes {:.2f} of its time as the variant '{}' with {} of its arguments as constants",
                  first_.kernel.name, share, variantNames[static_cast<size_t>(hot.variant)], hot.arguments.size()));
  const Code *tried = std::exchange(hot.candidate, nullptr);
  if (share <= tuning::winningShare) hot.best = tried;
  KernelCode verdict = hot.best == &first_ ? KernelCode() : hot.best->generated;
  verdict.fixedArguments = hot.arguments;
  verdict.runnersUp = backwards(hot.untried);
  rememberFastest(request(), (&hot - hot_.data()) % tuning::hotVersions, verdict);
}

} // namespace weft::cpu
