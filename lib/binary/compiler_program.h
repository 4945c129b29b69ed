#pragma once

#include <string>

namespace weft {

/// The file that weftc is started from.
struct CompilerProgram {
  std::string path;  ///< Absolute.
  std::string build; ///< Differs between builds. Empty if the file cannot be read.

  bool operator==(const CompilerProgram &) const = default;
};

/// Looks at the file anew, since it may be replaced while the application runs. Takes microseconds.
CompilerProgram findCompiler();

} // namespace weft
