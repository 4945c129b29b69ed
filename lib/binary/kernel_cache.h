#pragma once

#include "binary/compiler_protocol.h"

#include <filesystem>

namespace weft {

Bytes encodeEntry(const std::string &key, const Reply &reply);
/// Gives nothing if the entry is damaged or has another key.
std::optional<Reply> decodeEntry(const std::string &key, std::string_view entry);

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

  /// Where `keepFile` puts such a file.
  std::filesystem::path pathFor(std::string_view name, std::string_view contents) const;
  /// Keeps a plain file, for debuggers and profilers to read, until its room is needed. False if it cannot.
  bool keepFile(std::string_view name, std::string_view contents) const;

private:
  KernelCache(std::filesystem::path folder, uint64_t mostBlocks)
      : folder_(std::move(folder)), mostBlocks_(mostBlocks) {}

  bool keep(const std::filesystem::path &path, std::string_view bytes) const;
  bool write(const std::filesystem::path &path, std::string_view bytes) const;
  void account(uint64_t blocks) const;
  uint64_t evict() const;

  std::filesystem::path folder_;
  uint64_t mostBlocks_;
};

} // namespace weft
