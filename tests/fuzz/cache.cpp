// The entries of the kernel cache.
#include "binary/checksum.h"
#include "binary/kernel_cache.h"
#include "fuzzer.h"

void fuzz(std::string_view bytes) {
  const std::string key = weft::digest("key");
  weft::decodeEntry(key, bytes);
  std::optional<weft::Reply> reply = weft::decodeEntry(key, weft::withChecksum(key + std::string(bytes)));
  if (!reply) return;
  weft::Bytes again = weft::encodeEntry(key, *reply);
  insist(weft::encodeEntry(key, weft::decodeEntry(key, again).value()) == again);
  insist(!weft::decodeEntry(weft::digest("another key"), again));
}
