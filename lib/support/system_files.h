// Reads the text files in which Linux describes the machine.
#pragma once

#include <fstream>
#include <string>

namespace weft {

/// The text after `separator` on the file's first line that starts with `key`.
inline std::string systemField(const char *path, std::string_view key, std::string_view separator) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);)
    if (size_t at = line.find(separator); line.starts_with(key) && at != std::string::npos)
      return line.substr(at + separator.size());
  return {};
}

inline std::string processorField(std::string_view key) { return systemField("/proc/cpuinfo", key, ": "); }

} // namespace weft
