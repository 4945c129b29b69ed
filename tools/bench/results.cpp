#include "bench/results.h"

#include <algorithm>
#include <cmath>

namespace weft::bench {

const char *nameOf(Outcome outcome) {
  switch (outcome) {
  case Outcome::Right: return "right";
  case Outcome::Unsupported: return "unsupported";
  case Outcome::BuildFailed: return "build failed";
  case Outcome::Refused: return "refused";
  case Outcome::Wrong: return "wrong";
  case Outcome::Crashed: return "crashed";
  case Outcome::TimedOut: return "timed out";
  }
  return "";
}

std::optional<double> Row::speedUp(Figure figure) const {
  double own = measurements.front().*figure, best = INFINITY;
  for (size_t other = 1; other < measurements.size(); ++other)
    if (double time = measurements[other].*figure; time > 0) best = std::min(best, time);
  if (own == 0 || std::isinf(best)) return std::nullopt;
  return best / own;
}

std::vector<Row> Results::allRows() const {
  std::vector<Row> all = rows;
  all.insert(all.end(), chains.begin(), chains.end());
  all.insert(all.end(), rates.begin(), rates.end());
  return all;
}

std::optional<double> Results::replaySpeedUp() const {
  if (chains.empty()) return std::nullopt;
  Row either = chains.back();
  either.measurements.insert(either.measurements.end(), chains.front().measurements.begin() + 1,
                             chains.front().measurements.end());
  return either.speedUp(&Measurement::run);
}

std::optional<PeakShare> Results::peakShare(const Row &row) const {
  double time = row.measurements.front().run;
  if (time == 0 || !platforms.front().isCpu) return std::nullopt;
  double computing = row.operations / fmaPeak, moving = row.bytes / row.memoryPeak;
  return PeakShare{std::max(computing, moving) / time, moving > computing};
}

std::optional<Summary> Results::summary(Figure figure) const {
  Summary summary{.worst = INFINITY};
  double logarithms = 0;
  for (const Row &row : rows) {
    std::optional<double> speedUp = row.speedUp(figure);
    if (!speedUp) continue;
    logarithms += std::log(*speedUp);
    ++summary.kernels;
    if (*speedUp < summary.worst) {
      summary.worst = *speedUp;
      summary.worstKernel = row.kernel;
    }
  }
  if (summary.kernels == 0) return std::nullopt;
  summary.geometricMean = std::exp(logarithms / summary.kernels);
  return summary;
}

bool Results::anyFault() const {
  for (const Row &row : allRows())
    for (const Measurement &measurement : row.measurements)
      if (Outcome outcome = measurement.outcome;
          outcome == Outcome::Wrong || outcome == Outcome::Crashed || outcome == Outcome::TimedOut)
        return true;
  return false;
}

} // namespace weft::bench
