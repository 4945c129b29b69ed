#include "tensor/files/output_file.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cstring>
#include <random>

namespace weft::tensor::detail {
namespace {

/// Unlike `canonical`, it also follows a link whose target is yet to be made. The caller has ruled out a loop.
std::filesystem::path followLinks(std::filesystem::path path) {
  for (std::error_code error;;) {
    std::filesystem::path next = std::filesystem::read_symlink(path, error);
    if (error) return path;
    path = path.parent_path() / next;
  }
}

} // namespace

OutputFile::OutputFile(const char *operation, const std::filesystem::path &path)
    : name_(fmt::format("{} with {}", path.string(), operation)) {
  struct stat old{};
  const bool exists = stat(path.c_str(), &old) == 0;
  expect(exists || errno == ENOENT);
  // Also a file without a name, which only /proc/self/fd reaches.
  if (exists && (!S_ISREG(old.st_mode) || old.st_nlink == 0)) {
    stream_ = std::fopen(path.c_str(), "we");
    expect(stream_);
    return;
  }
  // A rename would replace even a file that is write-protected.
  expect(!exists || faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) == 0);
  target_ = followLinks(path);
  draft_ = target_.parent_path() / fmt::format(".weft-draft-{:08x}", std::random_device()());
  // The old file may be private, so its draft is too until it is complete.
  int descriptor = open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? 0600 : 0666);
  expect(descriptor >= 0);
  stream_ = fdopen(descriptor, "w");
  if (stream_) return;
  close(descriptor);
  unlink(draft_.c_str());
  expect(false);
}

OutputFile::~OutputFile() {
  std::fclose(stream_);
  if (!draft_.empty()) unlink(draft_.c_str());
}

void OutputFile::expect(bool holds) const { require(holds, "cannot save {}: {}", name_, std::strerror(errno)); }

void OutputFile::write(std::string_view bytes) {
  expect(std::fwrite(bytes.data(), 1, bytes.size(), stream_) == bytes.size());
}

void OutputFile::write(const Tensor &tensor) {
  std::string bytes(tensor.numel() * element_size(tensor.dtype()), '\0');
  tensor.read(tensor.dtype(), bytes.data(), tensor.numel());
  write(bytes);
}

void OutputFile::inheritPermissions() const {
  struct stat old{};
  if (stat(target_.c_str(), &old) != 0) return;
  const int draft = fileno(stream_);
  // Only root can give a file away. If not even the group can be kept, its rights must not go to another one.
  if (fchown(draft, old.st_uid, old.st_gid) != 0 && fchown(draft, -1, old.st_gid) != 0) old.st_mode &= ~S_IRWXG;
  // With an access control list, the mode alone would open the file to its whole group.
  constexpr const char *attribute = "system.posix_acl_access";
  std::string list(XATTR_SIZE_MAX, '\0');
  if (ssize_t size = getxattr(target_.c_str(), attribute, list.data(), list.size()); size > 0)
    expect(fsetxattr(draft, attribute, list.data(), size, 0) == 0);
  else
    fremovexattr(draft, attribute);
  // A file system without modes, such as FAT, refuses this.
  expect(fchmod(draft, old.st_mode & 0777) == 0 || errno == EPERM || errno == EOPNOTSUPP);
}

void OutputFile::commit() {
  expect(std::fflush(stream_) == 0);
  if (draft_.empty()) return;
  inheritPermissions();
  expect(fsync(fileno(stream_)) == 0 && std::rename(draft_.c_str(), target_.c_str()) == 0);
  draft_.clear();
}

} // namespace weft::tensor::detail
