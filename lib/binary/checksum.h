#pragma once

#include "binary/digest.h"

#include <optional>

namespace weft {

/// The digest of `contents`, then `contents`.
inline std::string withChecksum(std::string_view contents) { return digest(contents).append(contents); }

/// Undoes `withChecksum`. Gives nothing if the bytes have changed since.
inline std::optional<std::string_view> checkedContents(std::string_view bytes) {
  constexpr size_t digits = 32;
  if (bytes.size() < digits || !bytes.starts_with(digest(bytes.substr(digits)))) return std::nullopt;
  return bytes.substr(digits);
}

} // namespace weft
