#include "tensor/files/mapping.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

namespace weft::tensor::detail {

Mapping::Mapping(const Input &file, const std::filesystem::path &path, uint64_t size) : size_(size) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  file.expect(descriptor >= 0, std::strerror(errno));
  const std::shared_ptr<void> closer(nullptr, [descriptor](void *) { close(descriptor); });
  file.expect(std::cmp_equal(lseek(descriptor, 0, SEEK_END), size), "it has changed while it was read");
  void *start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, descriptor, 0);
  file.expect(start != MAP_FAILED, std::strerror(errno));
  start_ = {static_cast<char *>(start), [size](char *pages) { munmap(pages, size); }};
}

Tensor Mapping::tensorAt(uint64_t offset, DType dtype, const Shape &sizes, Device device) const {
  Tensor tensor = borrow(start_.get() + offset, sizes, {}, {dtype, device});
  if (tensor.numel() == 0 || !device.shares_host_memory()) return tensor;
  using Owner = std::shared_ptr<char>;
  auto owner = std::make_unique<Owner>(start_);
  EngineLock lock(engineMutex());
  check(clSetMemObjectDestructorCallback(
            blockOf(tensor)->buffer.get(), [](cl_mem, void *kept) { delete static_cast<Owner *>(kept); }, owner.get()),
        "mapping a file");
  std::ignore = owner.release();
  return tensor;
}

} // namespace weft::tensor::detail
