#pragma once

#include <filesystem>
#include <string_view>

namespace weft::test {

/// A new, empty folder that is removed with its contents. Its name has a space, as users' paths do.
class ScratchFolder {
public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder &) = delete;
  ScratchFolder &operator=(const ScratchFolder &) = delete;
  ~ScratchFolder();

  const std::filesystem::path &path() const { return path_; }

  /// Creates or replaces a file, with the folders above it, and returns its path.
  std::filesystem::path write(const std::filesystem::path &name, std::string_view contents) const;

private:
  std::filesystem::path path_;
};

} // namespace weft::test
