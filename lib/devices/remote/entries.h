// The syntax of WEFT_REMOTE.
#pragma once

#include "devices/remote/wire/protocol.h"

namespace weft::remote {

/// Splits the list at commas and spaces, but not inside brackets.
std::vector<std::string_view> splitEntries(std::string_view list);

struct Entry {
  std::vector<Address> servers;
  std::optional<uint32_t> device; ///< Without it, all.
};

/// Of `host:port/device`, only the host is needed. It may be a list as Slurm writes them: `rack[1-2]-node[01-04,07]`.
/// Throws for bad syntax.
Entry parseEntry(std::string_view text);

} // namespace weft::remote
