// What a launch lets a kernel's code assume.
#pragma once

#include "binary/kernel_code.h"
#include "devices/command.h"

#include <functional>
#include <set>

namespace weft::driver {

/// All but the local size.
Specialization specialize(const KernelInfo &kernel, const Launch &launch, uint64_t globalBytes);

/// `Specialization::textures`: the images that the kernel only reads, and that `suits` accepts.
uint8_t chooseTextures(const KernelInfo &kernel, const Launch &launch, const std::function<bool(const Image &)> &suits);

/// Keeps the versions of one kernel few, so that a program which tries many local sizes or formats does not wait for
/// the compiler each time.
class VersionBudget {
public:
  /// Drops each assumption that would be one too many beside those seen before.
  void ration(Specialization &specialization);

private:
  std::set<decltype(Specialization::localSize)> localSizes_;
  std::set<decltype(Specialization::tags)> tags_;
  std::set<uint64_t> overlaps_;
};

} // namespace weft::driver
