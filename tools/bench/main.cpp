// Runs the benchmark kernels on the installed OpenCL platforms, checks their results and compares their speed.
#include "bench/catalogue.h"
#include "bench/cuda.h"
#include "bench/host.h"
#include "bench/rates.h"
#include "bench/replay.h"
#include "bench/report.h"
#include "bench/runner.h"

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <fstream>

namespace {

using namespace weft::bench;

/// What --only calls the chain of small kernels, and the work that runs only when it is named.
const std::string chainName = "chain", transfersName = "transfers", productsName = "products";

struct Settings {
  std::vector<std::string> kernels, platforms;
  std::string json, chart, ptxFolder;
  Effort effort;
};

std::vector<Platform> choosePlatforms(const std::vector<std::string> &wanted) {
  std::vector<Platform> installed = installedPlatforms(), chosen;
  if (installed.empty()) throw std::runtime_error("no OpenCL platform with a device is installed");
  for (const std::string &part : wanted) {
    size_t before = chosen.size();
    std::string names;
    for (const Platform &platform : installed) {
      names += fmt::format(" '{}'", platform.name);
      if (strcasestr(platform.name.c_str(), part.c_str())) chosen.push_back(platform);
    }
    if (chosen.size() == before)
      throw std::runtime_error(fmt::format("no platform matches '{}'; installed:{}", part, names));
  }
  return wanted.empty() ? installed : chosen;
}

void writeFile(const std::string &path, const std::string &contents) {
  if (!(std::ofstream(path) << contents << std::flush)) throw std::runtime_error("cannot write '" + path + "'");
}

/// The platforms take turns on each kernel, so that a slow spell of the machine affects them alike.
Row runKernel(const std::string &name, const Case &task, const std::vector<Platform> &platforms, const Effort &effort) {
  Row row{name, task.operations, static_cast<double>(task.bytes())};
  if (!effort.checkOnly) row.memoryPeak = measureMemoryPeak(task.bytes());
  for (const Platform &platform : platforms)
    row.measurements.push_back(platform.isCuda() ? measureNvcc(platform, name, task, effort)
                                                 : measure(platform, name, kernelSource(name), task, effort));
  return row;
}

int runBenchmarks(const Settings &settings, const Catalogue &cases) {
  Results results{.processor = processorName(),
                  .threads = allowedProcessors().size(),
                  .fmaPeak = settings.effort.checkOnly ? 0 : measureFmaPeak(),
                  .platforms = choosePlatforms(settings.platforms)};
  if (!settings.ptxFolder.empty()) results.platforms.push_back(cudaPlatform(settings.ptxFolder));
  if (!settings.chart.empty() && results.platforms.size() < 2)
    throw std::runtime_error("a chart needs two platforms or more");
  fmt::print("{}", tableHead(results));
  for (const auto &[name, makeCase] : cases) {
    if (!settings.kernels.empty() && std::ranges::count(settings.kernels, name) == 0) continue;
    Random random;
    results.rows.push_back(runKernel(name, makeCase(random), results.platforms, settings.effort));
    fmt::print("{}", tableRow(results, results.rows.back()));
    std::fflush(stdout);
  }
  if (settings.kernels.empty() || std::ranges::count(settings.kernels, chainName))
    for (auto [name, submission] : {std::pair{"enqueued", Submission::Enqueued}, {"replayed", Submission::Replayed}}) {
      Row &row = results.chains.emplace_back(name);
      for (const Platform &platform : results.platforms)
        row.measurements.push_back(measureChain(platform, submission, settings.effort));
    }
  for (const auto &[name, measureRates] :
       {std::pair{transfersName, &measureTransfers}, {productsName, &measureProducts}})
    if (std::ranges::count(settings.kernels, name))
      std::ranges::move(measureRates(results.platforms, settings.effort), std::back_inserter(results.rates));
  fmt::print("{}", tableFoot(results));
  if (!settings.json.empty()) writeFile(settings.json, toJson(results));
  if (!settings.chart.empty()) writeFile(settings.chart, toChart(results));
  return results.anyFault() ? EXIT_FAILURE : EXIT_SUCCESS;
}

int run(int argc, char **argv) {
  Catalogue cases = allCases();
  Settings settings;
  CLI::App app("Runs benchmark kernels on every OpenCL platform, checks the results, and compares the first platform "
               "with the best of the others. Fails if a kernel gives a wrong result, crashes or hangs.");
  app.add_option("--only", settings.kernels,
                 "Run only these kernels, separated by commas; or chain, transfers or products")
      ->delimiter(',')
      ->check(CLI::IsMember(cases) | CLI::IsMember({chainName, transfersName, productsName}));
  app.add_option("--platforms", settings.platforms,
                 "Use these platforms in this order, by a part of each name, as in weft,pocl")
      ->delimiter(',');
  app.add_option("--nvcc", settings.ptxFolder, "Also run the PTX in this folder, and cuBLAS, on the first NVIDIA GPU")
      ->check(CLI::ExistingDirectory);
  auto *check = app.add_flag("--check", settings.effort.checkOnly, "Launch each kernel once and only check its result");
  app.add_option("--seconds", settings.effort.steadySeconds, "How long to time each kernel on each platform")
      ->capture_default_str()
      ->check(CLI::Range(0.0, 3600.0))
      ->excludes(check);
  app.add_option("--json", settings.json, "Write all figures to this file");
  app.add_option("--chart", settings.chart, "Write an SVG chart of the speed-ups to this file")->excludes(check);
  CLI11_PARSE(app, argc, argv);
  return runBenchmarks(settings, cases);
}

} // namespace

int main(int argc, char **argv) {
  try {
    return run(argc, argv);
  } catch (const std::exception &error) {
    std::fprintf(stderr, "weft-bench: %s\n", error.what());
    return EXIT_FAILURE;
  }
}
