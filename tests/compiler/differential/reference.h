#pragma once

#include "generator.h"

#include <filesystem>

namespace weft::test {

/// Runs the case on its buffers without any part of Weft: Clang compiles the source for the host, unoptimised and with
/// traps on undefined behaviour, and the work-items of a group take turns as coroutines. Leaves files in `folder`.
void runReference(Case &test, const std::filesystem::path &folder);

} // namespace weft::test
