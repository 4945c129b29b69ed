// What the CPU driver and the offline compiler must agree on.
#pragma once

#include <cstdint>
#include <string_view>

namespace weft {

/// The floats in a vector register of the CPU with this LLVM name. A name other than an x86-64 level counts as the
/// host.
uint32_t lanesOf(std::string_view cpu);

} // namespace weft
