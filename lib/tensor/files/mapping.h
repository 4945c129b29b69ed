#pragma once

#include "tensor/files/file.h"

namespace weft::tensor::detail {

/// A private mapping of a whole file. It lasts as long as this object, its tensors, and the commands that use those.
class Mapping {
public:
  /// `file` is for messages. The file must still have that size.
  Mapping(const Input &file, const std::filesystem::path &path, uint64_t size);

  std::string_view bytes() const { return {start_.get(), size_}; }
  /// A device with its own memory gets a copy.
  Tensor tensorAt(uint64_t offset, DType dtype, const Shape &sizes, Device device) const;

private:
  std::shared_ptr<char> start_;
  uint64_t size_;
};

} // namespace weft::tensor::detail
