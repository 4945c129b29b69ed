#include "harness/scratch_folder.h"

#include <cstdlib>
#include <fstream>
#include <sstream>

namespace weft::test {

ScratchFolder::ScratchFolder() {
  std::string name = std::filesystem::temp_directory_path() / "weft test XXXXXX";
  if (!mkdtemp(name.data())) throw std::system_error(errno, std::generic_category(), name);
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path ScratchFolder::write(const std::filesystem::path &name, std::string_view contents) const {
  std::filesystem::path file = path_ / name;
  std::filesystem::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << contents;
  return file;
}

std::string ScratchFolder::read(const std::filesystem::path &name) const {
  return (std::ostringstream() << std::ifstream(path_ / name, std::ios::binary).rdbuf()).str();
}

bool ScratchFolder::run(const std::string &command) const {
  std::string line = (std::ostringstream() << "cd " << path_ << " && " << command << " > output 2>&1").str();
  // NOLINTNEXTLINE(bugprone-command-processor): tests write their own commands.
  return std::system(line.c_str()) == 0;
}

} // namespace weft::test
