#include "bench/report.h"

#include <nlohmann/json.hpp>

namespace weft::bench {
namespace {

using Json = nlohmann::ordered_json;

/// A figure that was not measured is null.
Json measured(double figure) { return figure > 0 ? Json(figure) : Json(); }

Json describe(const std::optional<Summary> &summary) {
  if (!summary) return nullptr;
  return {{"geometric_mean", summary->geometricMean},
          {"worst", summary->worst},
          {"worst_kernel", summary->worstKernel},
          {"kernels", summary->kernels}};
}

Json describeMeasurements(const Results &results, const Row &row) {
  Json all;
  for (size_t platform = 0; platform < results.platforms.size(); ++platform) {
    const Measurement &measurement = row.measurements[platform];
    all.push_back({{"platform", results.platforms[platform].name},
                   {"outcome", nameOf(measurement.outcome)},
                   {"detail", measurement.detail},
                   {"run_seconds", measured(measurement.run)},
                   {"build_seconds", measured(measurement.build)}});
  }
  return all;
}

Json describe(const Results &results, const Row &row) {
  std::optional<PeakShare> peak = results.peakShare(row);
  return {{"name", row.kernel},
          {"operations", row.operations},
          {"bytes", row.bytes},
          {"memory_peak_bytes_per_second", measured(row.memoryPeak)},
          {"bound", peak ? Json(peak->memoryBound ? "memory" : "fma") : Json()},
          {"peak_share", peak ? Json(peak->share) : Json()},
          {"run_speed_up", measured(row.speedUp(&Measurement::run).value_or(0))},
          {"build_speed_up", measured(row.speedUp(&Measurement::build).value_or(0))},
          {"results", describeMeasurements(results, row)}};
}

} // namespace

std::string toJson(const Results &results) {
  Json json{{"processor", results.processor},
            {"threads", results.threads},
            {"fma_peak_operations_per_second", measured(results.fmaPeak)},
            {"run_speed_up", describe(results.summary(&Measurement::run))},
            {"build_speed_up", describe(results.summary(&Measurement::build))},
            {"replay_speed_up", measured(results.replaySpeedUp().value_or(0))}};
  for (const Platform &platform : results.platforms)
    json["platforms"].push_back({{"name", platform.name}, {"version", platform.version}, {"device", platform.device}});
  for (const Row &row : results.rows) json["kernels"].push_back(describe(results, row));
  for (const Row &row : results.chains) json["chain"][row.kernel] = describeMeasurements(results, row);
  for (const Row &row : results.rates)
    json["rates"][row.kernel] = {
        {"operations", row.operations}, {"bytes", row.bytes}, {"results", describeMeasurements(results, row)}};
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

} // namespace weft::bench
