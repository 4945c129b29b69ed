// What a run finds, and the figures that follow from it. Times are in seconds.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace weft::bench {

struct Platform {
  size_t index = 0; ///< In the ICD loader's list.
  std::string name, version, device;
  bool isCpu = true;     ///< The peaks are the host's, and say nothing of another device.
  std::string ptxFolder; ///< Only for CUDA, which is no OpenCL platform.

  bool isCuda() const { return !ptxFolder.empty(); }
};

enum class Outcome { Right, Unsupported, BuildFailed, Refused, Wrong, Crashed, TimedOut };

const char *nameOf(Outcome outcome);

/// One kernel on one platform. The times are zero unless the result is right and was timed.
struct Measurement {
  Outcome outcome = Outcome::Right;
  std::string detail;
  double run = 0;   ///< The median launch.
  double build = 0; ///< Building with an empty cache, plus what the first launch takes beyond the median.
};

using Figure = double Measurement::*;

struct Row {
  std::string kernel;
  double operations = 0, bytes = 0;
  double memoryPeak = 0;                 ///< Bytes a second, over as much memory as the kernel uses.
  std::vector<Measurement> measurements; ///< One for each platform.

  /// The best other platform's time over the first platform's, if both exist.
  std::optional<double> speedUp(Figure figure) const;
};

/// How near the first platform comes to the limit that bounds a kernel.
struct PeakShare {
  double share;
  bool memoryBound;
};

struct Summary {
  double geometricMean, worst;
  std::string worstKernel;
  size_t kernels; ///< Those that have a speed-up.
};

/// The small kernels in a chain.
inline constexpr unsigned chainLength = 1000;

struct Results {
  std::string processor;
  size_t threads = 0;
  double fmaPeak = 0; ///< Operations a second.
  std::vector<Platform> platforms;
  std::vector<Row> rows;
  /// None, or the chain enqueued and then replayed.
  std::vector<Row> chains;
  std::vector<Row> rates; ///< Each has either `bytes` or `operations`.

  std::vector<Row> allRows() const;
  std::optional<PeakShare> peakShare(const Row &row) const;
  std::optional<Summary> summary(Figure figure) const;
  /// The best time for the chain on another platform, either way, over the first platform's replay.
  std::optional<double> replaySpeedUp() const;
  /// Whether some kernel gave a wrong result, crashed or hung. One that a driver declines with an error does not count.
  bool anyFault() const;
};

} // namespace weft::bench
