#include "binary/kernel_cache.h"

#include "binary/checksum.h"
#include "binary/compiler_limits.h"
#include "binary/serialization.h"
#include "support/descriptor.h"
#include "support/log.h"
#include "support/settings.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

namespace weft {
namespace {

namespace fs = std::filesystem;

// Sizes are counted as a file system spends them.
constexpr uint64_t blockBytes = 4096;
constexpr uint64_t blocksPerMegabyte = (1 << 20) / blockBytes;
uint64_t blocksFor(uint64_t bytes) { return (bytes + blockBytes - 1) / blockBytes; }

// This file has a byte for each block in use. Appending needs no lock, and spares each store a walk over the folder.
constexpr const char *tallyName = "tally";

std::optional<fs::path> cacheHome() {
  // The XDG Base Directory Specification has relative paths ignored.
  if (fs::path chosen = text(Setting::CacheHome); chosen.is_absolute()) return chosen;
  if (fs::path home = text(Setting::Home); home.is_absolute()) return home / ".cache";
  return std::nullopt;
}

bool isUnchanged(const Dependency &dependency, const fs::path &directory) {
  auto contents = openForReading(directory / dependency.path).readLast(maxSourceBytes + 1);
  return contents ? dependency.digest == digest(*contents) : !dependency.digest;
}

} // namespace

Bytes encodeEntry(const std::string &key, const Reply &reply) { return withChecksum(key + pack(reply)); }

std::optional<Reply> decodeEntry(const std::string &key, std::string_view entry) {
  auto contents = checkedContents(entry);
  return contents && contents->starts_with(key) ? unpack<Reply>(contents->substr(key.size())) : std::nullopt;
}

std::optional<KernelCache> KernelCache::fromSettings() {
  uint64_t megabytes = std::min<uint64_t>(number(Setting::CacheMegabytes), UINT32_MAX);
  auto home = cacheHome();
  if (megabytes == 0 || !home) return std::nullopt;
  return KernelCache(*home / "weft/kernels", megabytes * blocksPerMegabyte);
}

std::optional<Reply> KernelCache::find(const std::string &key, const fs::path &directory) const {
  Descriptor file = openForReading(folder_ / key);
  auto entry = file.readAll();
  if (!entry) return std::nullopt;
  auto reply = decodeEntry(key, *entry);
  if (!reply) {
    log(fmt::format("the cache entry {} is damaged and will be rebuilt", (folder_ / key).string()));
    return std::nullopt;
  }
  for (const Dependency &dependency : reply->dependencies)
    if (!isUnchanged(dependency, directory)) return std::nullopt;
  futimens(file.number(), nullptr); // Eviction goes by this time.
  return reply;
}

void KernelCache::store(const std::string &key, const Reply &reply) const {
  keep(folder_ / key, encodeEntry(key, reply));
}

fs::path KernelCache::pathFor(std::string_view name, std::string_view contents) const {
  return folder_ / fmt::format("{}.files", digest(contents)) / name;
}

bool KernelCache::keepFile(std::string_view name, std::string_view contents) const {
  fs::path path = pathFor(name, contents);
  Descriptor file = openForReading(path);
  if (file.readAll() != contents) return keep(path, contents);
  futimens(file.number(), nullptr);
  return true;
}

bool KernelCache::keep(const fs::path &path, std::string_view bytes) const {
  if (blocksFor(bytes.size()) > mostBlocks_ / 2) return false;
  if (!write(path, bytes)) {
    log(fmt::format("cannot write to the kernel cache in {}", folder_.string()));
    return false;
  }
  account(blocksFor(bytes.size()));
  return true;
}

bool KernelCache::write(const fs::path &path, std::string_view bytes) const {
  std::error_code ignored;
  fs::create_directories(folder_.parent_path(), ignored);
  // Whoever can write an entry can run code in the application.
  for (const fs::path &folder : {folder_, path.parent_path()}) mkdir(folder.c_str(), S_IRWXU);

  std::string temporary = path.string() + ".XXXXXX";
  Descriptor file(mkostemp(temporary.data(), O_CLOEXEC));
  if (!file.isOpen()) return false;
  if (file.write(bytes) && rename(temporary.c_str(), path.c_str()) == 0) return true;
  unlink(temporary.c_str());
  return false;
}

void KernelCache::account(uint64_t blocks) const {
  Descriptor tally(open((folder_ / tallyName).c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (tally.write(std::string(blocks, '.'))) {
    // A new tally knows nothing of the entries that are already there.
    uint64_t total = lseek(tally.number(), 0, SEEK_CUR);
    if (total > blocks && total <= mostBlocks_) return;
  }
  uint64_t kept = evict();
  if (ftruncate(tally.number(), 0) == 0) tally.write(std::string(kept, '.'));
}

/// Frees a quarter of the room, so that it runs seldom, and returns the blocks still in use. Files that a killed writer
/// left behind go like any other.
uint64_t KernelCache::evict() const {
  struct File {
    fs::file_time_type used;
    uint64_t blocks;
    fs::path path;
  };
  std::vector<File> files;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder_, error); entry != end(entry); entry.increment(error)) {
    uint64_t bytes = entry->file_size(error);
    if (!error && entry->path().filename() != tallyName)
      files.push_back({entry->last_write_time(error), blocksFor(bytes), entry->path()});
  }
  std::ranges::sort(files, std::greater(), &File::used);

  uint64_t seen = 0, kept = 0;
  for (const File &file : files) {
    seen += file.blocks;
    if (seen <= mostBlocks_ / 4 * 3)
      kept = seen;
    else if (fs::remove(file.path, error) && file.path.parent_path() != folder_)
      fs::remove(file.path.parent_path(), error);
  }
  return kept;
}

} // namespace weft
