#include "binary/cuda_target.h"

#include "binary/cuda_abi.h"
#include "support/error.h"

#include <algorithm>

namespace weft {
namespace {

/// Each with its first PTX version, but none before CUDA 11's. A driver compiles PTX for any later GPU too.
constexpr std::array<CudaTarget, 8> architectures{
    {{120, 87}, {100, 86}, {90, 78}, {89, 78}, {86, 71}, {80, 70}, {75, 70}, {70, 70}}};

/// CUDA 12.n reads PTX 8.n, until 12.6 stays at 8.5. No architecture above needs more than 8.7.
uint32_t newestPtx(uint32_t driverVersion) {
  uint32_t major = driverVersion / 1000, minor = driverVersion % 1000 / 10;
  if (major < 12) return 0;
  return major == 12 ? std::min(80 + minor - (minor >= 6), 87U) : 87;
}

} // namespace

std::optional<CudaTarget> cudaTargetFor(uint32_t capability, uint32_t driverVersion) {
  uint32_t ptx = newestPtx(driverVersion);
  for (const CudaTarget &known : architectures)
    if (known.architecture <= capability && known.ptxVersion <= ptx) return CudaTarget{known.architecture, ptx};
  return std::nullopt;
}

CudaTarget cudaTargetNamed(std::string_view architecture) {
  std::string names;
  for (const CudaTarget &known : architectures) {
    std::string name = "sm_" + std::to_string(known.architecture);
    if (name == architecture) return known;
    names += " " + name;
  }
  fail(CL_INVALID_VALUE, "unknown architecture '{}'; there are{}", architecture, names);
}

std::string abi::cudaEntryName(std::string_view kernel) {
  std::string name = "weft_";
  for (char letter : kernel) {
    bool isPlain = letter == '_' || (letter >= '0' && letter <= '9') || ((letter | 32) >= 'a' && (letter | 32) <= 'z');
    name += isPlain ? std::string(1, letter) : fmt::format("${:02x}", static_cast<uint8_t>(letter));
  }
  return name;
}

} // namespace weft
