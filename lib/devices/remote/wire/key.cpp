#include "devices/remote/wire/key.h"

#include "support/descriptor.h"
#include "support/error.h"
#include "support/settings.h"

#include <fmt/ranges.h>
#include <openssl/crypto.h>
#include <sys/random.h>
#include <unistd.h>

#include <cstring>
#include <sstream>

namespace weft::remote {

namespace fs = std::filesystem;

fs::path keyPath() {
  if (std::string_view given = text(Setting::RemoteKey); !given.empty()) return given;
  if (std::string_view home = text(Setting::ConfigHome); !home.empty()) return fs::path(home) / "weft/key";
  require(!text(Setting::Home).empty(), CL_DEVICE_NOT_FOUND,
          "none of WEFT_REMOTE_KEY, XDG_CONFIG_HOME and HOME is set");
  return fs::path(text(Setting::Home)) / ".config/weft/key";
}

Key readKey(const fs::path &path) {
  constexpr std::string_view byteOrderMark = "\xEF\xBB\xBF";
  std::optional<std::string> contents = openForReading(path).readLast(1024);
  require(contents.has_value(), CL_DEVICE_NOT_FOUND, "cannot read the key file {}", path.string());
  std::string digits;
  std::istringstream(contents->substr(contents->starts_with(byteOrderMark) ? byteOrderMark.size() : 0)) >> digits;
  Key key{};
  size_t size = 0;
  require(OPENSSL_hexstr2buf_ex(key.data(), key.size(), &size, digits.c_str(), '\0') && size == key.size(),
          CL_DEVICE_NOT_FOUND, "the key file {} does not hold {} hexadecimal digits", path.string(), 2 * key.size());
  return key;
}

bool createKey(const fs::path &path) {
  if (fs::exists(path)) return false;
  fs::create_directories(fs::absolute(path).parent_path());
  Key key;
  fillRandomly(key);
  // Of two servers that start at once, both end up with the key that was linked first.
  std::string draft = path.string() + ".XXXXXX";
  Descriptor file(mkstemp(draft.data()));
  bool isMade = file.isOpen() && file.write(fmt::format("{:02x}\n", fmt::join(key, ""))) && fsync(file.number()) == 0 &&
                link(draft.c_str(), path.c_str()) == 0;
  int error = errno;
  unlink(draft.c_str());
  require(isMade || error == EEXIST, CL_OUT_OF_RESOURCES, "cannot make the key file {}: {}", path.string(),
          std::strerror(error));
  return isMade;
}

void fillRandomly(std::span<uint8_t> bytes) {
  require(getentropy(bytes.data(), bytes.size()) == 0, CL_OUT_OF_RESOURCES, "the system gives no random bytes");
}

} // namespace weft::remote
