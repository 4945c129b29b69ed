#pragma once

#include "binary/compiler_protocol.h"

#include <filesystem>

namespace weft {

/// weftc's replies, kept in a folder that any number of threads and processes share. Trouble with the folder is no
/// error: it only makes `find` miss.
class KernelCache {
public:
  /// As the environment sets it up now. Gives nothing if the cache is turned off or has no place.
  static std::optional<KernelCache> fromSettings();

  /// `key` is a `digest`. Misses if a dependency, looked up from `directory`, is not as it was.
  std::optional<Reply> find(const std::string &key, const std::filesystem::path &directory) const;

  /// Makes room by removing the entries that were used longest ago.
  void store(const std::string &key, const Reply &reply) const;

private:
  KernelCache(std::filesystem::path folder, uint64_t mostBlocks)
      : folder_(std::move(folder)), mostBlocks_(mostBlocks) {}

  bool write(const std::string &key, const Bytes &entry) const;
  void account(uint64_t blocks) const;
  uint64_t evict() const;

  std::filesystem::path folder_;
  uint64_t mostBlocks_;
};

} // namespace weft
