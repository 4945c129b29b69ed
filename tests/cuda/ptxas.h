#pragma once

#include <string>
#include <vector>

namespace weft::test {

/// The architectures that all PTX must assemble for.
inline constexpr unsigned architectures[] = {75, 90, 100};

struct Assembly {
  bool succeeded = false;
  std::string log; ///< With what `ptxas -v` says of each function.
  std::string cubin;

  /// The sum of the numbers that the log has in front of these words, such as "registers".
  unsigned numberBefore(const std::string &words) const;
  /// Of all functions, without the padding after each.
  size_t instructions() const;
};

/// Whether the target is one such as `sm_90a`.
bool isForOneArchitecture(std::string_view ptx);

/// Runs the ptxas that is on the PATH.
Assembly assemble(std::string_view ptx, unsigned architecture, const std::string &options = "");

} // namespace weft::test
