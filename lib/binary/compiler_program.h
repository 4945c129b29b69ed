#pragma once

#include <string>
#include <vector>

namespace weft {

/// The file that weftc is started from.
struct CompilerProgram {
  std::string path;  ///< Absolute.
  std::string build; ///< Differs between builds. Empty if the file cannot be read.
  /// A copy of the application's, which may change its own while a thread of ours starts the program.
  std::vector<std::string> environment;

  bool operator==(const CompilerProgram &other) const { return path == other.path && build == other.build; }
};

/// Looks at the file anew, since it may be replaced while the application runs. Takes microseconds.
CompilerProgram findCompiler();

/// The library of Khronos's translator from SPIR-V, if it is installed with that weftc. Otherwise empty.
std::string findTranslator(const std::string &compiler = findCompiler().path);

} // namespace weft
