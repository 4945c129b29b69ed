#include "weftd/log.h"

#include <algorithm>
#include <cstdio>
#include <sstream>

namespace weftd {
namespace {

Level shown = Level::Warning;

} // namespace

Level levelOf(std::string_view filter) {
  Level most = Level::Error;
  std::istringstream words{std::string(filter)};
  for (std::string word; std::getline(words, word, ',');)
    if (!word.starts_with("err") && word != "0")
      most = std::max(most, word.starts_with("warn") ? Level::Warning : Level::Info);
  return most;
}

void setLogLevel(Level level) { shown = level; }

void log(Level level, std::string_view message) {
  if (level <= shown) std::fprintf(stderr, "weftd: %.*s\n", static_cast<int>(message.size()), message.data());
}

} // namespace weftd
