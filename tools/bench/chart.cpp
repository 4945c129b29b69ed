#include "bench/report.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace weft::bench {
namespace {

constexpr int width = 760, margin = 20, rowHeight = 18, barHeight = 12;
constexpr int plotLeft = 150, plotRight = 690, plotTop = 104;

// The chart has its own background, because a page's theme need not be the one that the browser prefers.
constexpr const char *style = R"(<style>
text { font: 12px system-ui, "Segoe UI", Helvetica, Arial, sans-serif; fill: #1f2328 }
.title { font-size: 17px; font-weight: 600 } .note { fill: #59636e } .page { fill: #fff }
.grid { stroke: #d8dee4 } .even { stroke: #59636e } .faster { fill: #0969da } .slower { fill: #d1600a }
@media (prefers-color-scheme: dark) {
  text { fill: #f0f6fc } .note { fill: #9198a1 } .page { fill: #0d1117 }
  .grid { stroke: #30363d } .even { stroke: #9198a1 } .faster { fill: #4493f8 } .slower { fill: #f0883e }
}
</style>
)";

std::string escaped(std::string_view text) {
  std::string result;
  for (char letter : text) switch (letter) {
    case '&': result += "&amp;"; break;
    case '<': result += "&lt;"; break;
    case '>': result += "&gt;"; break;
    // XML has no way to write most control characters.
    default: result += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
    }
  return result;
}

std::string label(double x, int y, std::string_view anchor, std::string_view kind, std::string_view text) {
  return fmt::format("<text x='{:.1f}' y='{}' text-anchor='{}' class='{}'>{}</text>\n", x, y, anchor, kind,
                     escaped(text));
}

std::string heading(const Results &results, const Summary &summary) {
  const Platform &own = results.platforms.front();
  std::string peers = results.platforms.size() > 2 ? "Against the fastest, kernel by kernel, of " : "Against ";
  for (size_t index = 1; index < results.platforms.size(); ++index)
    peers += fmt::format("{}{} {}", index == 1 ? "" : " and ", results.platforms[index].name,
                         results.platforms[index].version);
  std::string title = fmt::format("Speed-up of {} {}: {:.2f}× (geometric mean of {} kernels)", own.name, own.version,
                                  summary.geometricMean, summary.kernels);
  return fmt::format("<title>{}</title>\n", escaped(title)) + label(margin, 32, "start", "title", title) +
         label(margin, 53, "start", "note", peers) +
         label(
             margin, 70, "start", "note",
             fmt::format("{}, {} threads. Median launch time, logarithmic scale.", results.processor, results.threads));
}

/// Whole powers of two that take in 1 and every bar.
struct Axis {
  int lowest, highest;

  double position(double speedUp) const {
    return plotLeft + (plotRight - plotLeft) * (std::log2(speedUp) - lowest) / (highest - lowest);
  }

  std::string grid(int bottom) const {
    std::string svg;
    for (int power = lowest; power <= highest; ++power) {
      double value = std::exp2(power);
      svg += fmt::format("<path d='M{:.1f} {}V{}' class='{}'/>\n", position(value), plotTop - 4, bottom,
                         power == 0 ? "even" : "grid");
      svg += label(position(value), plotTop - 10, "middle", "note",
                   power < 0 ? fmt::format("1/{:g}×", 1 / value) : fmt::format("{:g}×", value));
    }
    return svg;
  }
};

std::string bar(const Axis &axis, const Row &row, int top) {
  int baseline = top + barHeight - 2;
  double even = axis.position(1);
  std::string name = label(plotLeft - 12, baseline, "end", "name", row.kernel);
  std::optional<double> speedUp = row.speedUp(&Measurement::run);
  if (!speedUp) {
    Outcome outcome = row.measurements.front().outcome;
    return name +
           label(even + 5, baseline, "start", "note", outcome == Outcome::Right ? "no other result" : nameOf(outcome));
  }
  double end = axis.position(*speedUp);
  return name +
         fmt::format("<rect x='{:.1f}' y='{}' width='{:.1f}' height='{}' class='{}'/>\n", std::min(even, end), top,
                     std::abs(end - even), barHeight, *speedUp < 1 ? "slower" : "faster") +
         label(std::max(even, end) + 5, baseline, "start", "value", fmt::format("{:.2f}×", *speedUp));
}

} // namespace

std::string toChart(const Results &results) {
  std::optional<Summary> summary = results.summary(&Measurement::run);
  if (!summary) throw std::runtime_error("no chart: no kernel ran on both the first platform and another");
  auto speedUp = [](const Row &row) { return row.speedUp(&Measurement::run).value_or(0); };
  std::vector<Row> rows = results.rows;
  std::ranges::sort(rows, std::greater(), speedUp);
  Axis axis{std::min<int>(0, std::floor(std::log2(summary->worst))),
            std::max<int>(1, std::ceil(std::log2(speedUp(rows.front()))))};

  int bottom = plotTop + rowHeight * rows.size();
  std::string svg =
      fmt::format("<svg xmlns='http://www.w3.org/2000/svg' width='{0}' height='{1}' viewBox='0 0 {0} {1}' role='img'>\n"
                  "{2}<rect width='{0}' height='{1}' rx='6' class='page'/>\n",
                  width, bottom + margin, style);
  svg += heading(results, *summary) + axis.grid(bottom);
  for (size_t index = 0; index < rows.size(); ++index) svg += bar(axis, rows[index], plotTop + rowHeight * index);
  return svg + "</svg>\n";
}

} // namespace weft::bench
