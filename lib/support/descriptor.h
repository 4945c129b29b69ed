#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace weft {

/// Owns a file descriptor inside an application that may close it, and reuse its number, without knowing of it.
class Descriptor {
public:
  Descriptor() = default;
  /// Takes the result of a system call, which may be -1. The numbers of the standard streams are given back: if the
  /// application has closed those, its stray output must not arrive here.
  explicit Descriptor(int number);
  Descriptor(Descriptor &&other) noexcept { *this = std::move(other); }
  Descriptor &operator=(Descriptor &&other) noexcept;
  ~Descriptor();

  int number() const { return number_; }

  /// True while the number stands for the file that it was opened for.
  bool isOpen() const;

  /// Up to `limit` bytes from the end of the file. Gives nothing unless it is a regular file that can be read.
  std::optional<std::string> readLast(size_t limit) const;
  std::optional<std::string> readAll() const { return readLast(std::string::npos); }

  /// False if some of the bytes were not written.
  bool write(std::string_view bytes) const;

private:
  int number_ = -1;
  std::pair<dev_t, ino_t> file_;
};

/// Does not block, even if `path` names a pipe.
Descriptor openForReading(const std::string &path);

} // namespace weft
