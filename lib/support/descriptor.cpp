#include "support/descriptor.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace weft {
namespace {

std::optional<struct stat> statusOf(int number) {
  struct stat status{};
  if (number < 0 || fstat(number, &status) != 0) return std::nullopt;
  return status;
}

} // namespace

Descriptor::Descriptor(int number) : number_(number) {
  if (number >= 0 && number <= STDERR_FILENO) {
    number_ = fcntl(number, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(number);
  }
  if (auto status = statusOf(number_)) file_ = {status->st_dev, status->st_ino};
}

Descriptor &Descriptor::operator=(Descriptor &&other) noexcept {
  std::swap(number_, other.number_);
  std::swap(file_, other.file_);
  return *this;
}

Descriptor::~Descriptor() {
  if (isOpen()) close(number_);
}

bool Descriptor::isOpen() const {
  auto status = statusOf(number_);
  return status && file_ == std::pair(status->st_dev, status->st_ino);
}

std::optional<std::string> Descriptor::readLast(size_t limit) const {
  auto status = statusOf(number_);
  if (!status || !S_ISREG(status->st_mode)) return std::nullopt;
  std::string bytes(std::min<size_t>(status->st_size, limit), '\0');
  for (size_t left = bytes.size(); left > 0;) {
    ssize_t count = TEMP_FAILURE_RETRY(pread(number_, &bytes[bytes.size() - left], left, status->st_size - left));
    if (count <= 0) return std::nullopt;
    left -= count;
  }
  return bytes;
}

bool Descriptor::write(std::string_view bytes) const {
  // Passing the limit on file sizes would end the application with SIGXFSZ.
  rlimit limit{};
  auto status = statusOf(number_);
  if (!status || getrlimit(RLIMIT_FSIZE, &limit) != 0 || status->st_size + bytes.size() > limit.rlim_cur) return false;
  while (!bytes.empty()) {
    ssize_t count = TEMP_FAILURE_RETRY(::write(number_, bytes.data(), bytes.size()));
    if (count <= 0) return false;
    bytes.remove_prefix(count);
  }
  return true;
}

Descriptor openForReading(const std::string &path) {
  return Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
}

} // namespace weft
