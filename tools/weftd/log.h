#pragma once

#include <string_view>

namespace weftd {

enum class Level { Error, Warning, Info };

/// The most talkative of the categories in a list with commas. As for `pocld`, there are `err` and `warn`; any other
/// word, such as `all`, shows everything.
Level levelOf(std::string_view filter);

void setLogLevel(Level level);

/// Writes a line to standard error.
void log(Level level, std::string_view message);

} // namespace weftd
