#include "bench/measuring.h"

namespace weft::bench {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Measurement, outcome, detail, run, build)

double medianOf(const std::function<double()> &timed, double seconds) {
  std::vector<double> times;
  for (double total = 0; times.size() < 5 || total < seconds;) total += times.emplace_back(timed());
  std::ranges::sort(times);
  return times[times.size() / 2];
}

Measurement checkAndTime(const Output &output, const Effort &effort, const std::function<void()> &run,
                         const std::function<void(Bytes &)> &fetch) {
  Bytes contents(output.bytes);
  run();
  fetch(contents);
  if (std::string fault = output.findFault(contents.data()); !fault.empty()) return {Outcome::Wrong, fault};
  return {.run = effort.checkOnly ? 0 : medianOf([&] { return secondsFor(run); }, effort.steadySeconds)};
}

Measurement measureInChild(const Effort &effort, const std::function<Measurement()> &measure) {
  try {
    return askChild(measure, effort.limitSeconds + static_cast<unsigned>(effort.steadySeconds));
  } catch (const ChildFailure &failure) {
    return {failure.timedOut ? Outcome::TimedOut : Outcome::Crashed, failure.what()};
  }
}

} // namespace weft::bench
