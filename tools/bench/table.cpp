#include "bench/report.h"

#include <fmt/core.h>

#include <algorithm>

namespace weft::bench {
namespace {

bool timed(const Results &results) { return results.fmaPeak > 0; }
bool compared(const Results &results) { return timed(results) && results.platforms.size() > 1; }

/// The kernel's column, `cell(platform)` for each platform, and the speed-up's column if there is one.
template <class Cell>
std::string line(const Results &results, std::string_view first, Cell cell, std::string_view last) {
  std::string text = fmt::format("{:<18}", first);
  for (size_t platform = 0; platform < results.platforms.size(); ++platform)
    text += fmt::format("  {:>{}}", cell(platform), std::max<size_t>(results.platforms[platform].name.size(), 12));
  return compared(results) ? text + fmt::format("{:>10}", last) : text;
}

std::string titles(const Results &results, std::string_view title) {
  return line(results, title, [&](size_t platform) { return results.platforms[platform].name; }, "speed-up");
}

/// In milliseconds, or if there is an `amount`, in billions of that a second.
std::string figures(const Results &results, const Row &row, Figure figure, int decimals, double amount = 0) {
  auto cell = [&](size_t platform) -> std::string {
    const Measurement &measurement = row.measurements[platform];
    if (measurement.*figure == 0) return nameOf(measurement.outcome);
    return fmt::format("{:.{}f}", amount > 0 ? amount / 1e9 / measurement.*figure : 1e3 * (measurement.*figure),
                       decimals);
  };
  std::optional<double> speedUp = row.speedUp(figure);
  return line(results, row.kernel, cell, speedUp ? fmt::format("{:.2f}x", *speedUp) : "-");
}

std::string summaryLine(const Results &results, std::string_view title, Figure figure) {
  std::optional<Summary> summary = results.summary(figure);
  if (!summary) return {};
  return fmt::format("{} speed-up over {} of {} kernels: geometric mean {:.2f}x, worst {:.2f}x ({})\n", title,
                     summary->kernels, results.rows.size(), summary->geometricMean, summary->worst,
                     summary->worstKernel);
}

} // namespace

std::string tableHead(const Results &results) {
  std::string text = fmt::format("{}, {} threads", results.processor, results.threads);
  if (timed(results)) text += fmt::format(", FMA peak {:.0f} GFLOP/s", results.fmaPeak / 1e9);
  for (const Platform &platform : results.platforms)
    text += fmt::format("\n{} {} on {}", platform.name, platform.version, platform.device);
  if (!timed(results) || !results.platforms.front().isCpu)
    return fmt::format("{}\n\n{}\n", text, titles(results, timed(results) ? "run, ms" : "result"));
  return fmt::format("{}\n\n{}   {}'s share of the peak\n", text, titles(results, "run, ms"),
                     results.platforms.front().name);
}

std::string tableRow(const Results &results, const Row &row) {
  std::string text = figures(results, row, &Measurement::run, 3);
  if (std::optional<PeakShare> peak = results.peakShare(row))
    text += fmt::format("  {:>4.0f}% of {}", 100 * peak->share,
                        peak->memoryBound ? fmt::format("memory, {:.0f} GB/s", row.memoryPeak / 1e9) : "FMA");
  return text + "\n";
}

std::string tableFoot(const Results &results) {
  std::string text;
  if (!results.chains.empty()) text += "\n" + titles(results, fmt::format("{} kernels, ms", chainLength)) + "\n";
  for (const Row &row : results.chains) text += figures(results, row, &Measurement::run, 3) + "\n";
  if (!results.rates.empty()) text += "\n" + titles(results, "GB/s or GFLOP/s") + "\n";
  for (const Row &row : results.rates)
    text += figures(results, row, &Measurement::run, 1, row.bytes + row.operations) + "\n";
  if (timed(results) && !results.rows.empty()) {
    text += "\n" + titles(results, "cold build, ms") + "\n";
    for (const Row &row : results.rows) text += figures(results, row, &Measurement::build, 0) + "\n";
  }
  std::string notes;
  for (const Row &row : results.allRows())
    for (size_t platform = 0; platform < results.platforms.size(); ++platform)
      if (const Measurement &measurement = row.measurements[platform]; measurement.outcome != Outcome::Right)
        notes += fmt::format("{} on {}: {}: {}\n", row.kernel, results.platforms[platform].name,
                             nameOf(measurement.outcome), measurement.detail);
  notes += summaryLine(results, "Run", &Measurement::run) + summaryLine(results, "Build", &Measurement::build);
  if (std::optional<double> speedUp = results.replaySpeedUp())
    notes += fmt::format("Replay speed-up over the best other way: {:.2f}x\n", *speedUp);
  return notes.empty() ? text : text + "\n" + notes;
}

} // namespace weft::bench
