#include "binary/digest.h"

#include <fmt/core.h>

#include <bit>

// Compiled in, so that the application cannot bring another version of the library.
#define XXH_INLINE_ALL
#include <xxhash.h>

namespace weft {

std::string digest(std::string_view bytes) {
  XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::array<uint8_t, 16> uuidOf(std::string_view name) {
  return std::bit_cast<std::array<uint8_t, 16>>(XXH3_128bits(name.data(), name.size()));
}

} // namespace weft
