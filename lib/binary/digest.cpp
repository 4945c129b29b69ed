#include "binary/digest.h"

#include <fmt/core.h>

// Compiled in, so that the application cannot bring another version of the library.
#define XXH_INLINE_ALL
#include <xxhash.h>

namespace weft {

std::string digest(std::string_view bytes) {
  XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

} // namespace weft
