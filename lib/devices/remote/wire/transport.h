#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <system_error>

namespace weft::remote {

/// An authenticated stream of bytes, for as long as it lasts. All calls, and all handlers, run on one `Loop`. At most
/// one read and one write are pending, and their memory stays until their handlers have run.
class Transport {
public:
  using Handler = std::function<void(std::error_code, size_t bytes)>;

  /// What is pending fails.
  virtual ~Transport() = default;

  /// The IP address of this side.
  virtual std::string localHost() const = 0;

  /// Reads at least one byte.
  virtual void read(std::span<char> room, Handler handler) = 0;
  /// Writes all of the bytes.
  virtual void write(std::string_view bytes, Handler handler) = 0;
};

} // namespace weft::remote
