#pragma once

#include <filesystem>
#include <string>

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
  /// Empty if there is no such file.
  std::string read(const std::filesystem::path &name) const;

  /// Runs a shell command in the folder, and tells whether it succeeded.
  bool run(const std::string &command) const;
  /// What the last command wrote to standard output and standard error.
  std::string output() const { return read("output"); }

private:
  std::filesystem::path path_;
};

} // namespace weft::test
