#pragma once

#include "weft/tensor.h"

namespace weft::tensor {

/// `Ascii` changes only the 26 letters. `Utf8` is Unicode's full case mapping, as in Python's `str.upper` and
/// `str.lower`, and leaves invalid bytes as they are.
enum class Encoding { Ascii, Utf8 };

/// Strings of any bytes, on a device. It never changes.
class StringTensor {
public:
  /// The strings are in row-major order.
  StringTensor(const std::vector<std::string> &strings, const Shape &sizes, Device device = {});
  /// Each string is empty.
  static StringTensor empty(const Shape &sizes, Device device = {});
  friend StringTensor empty_like(const StringTensor &other) { return empty(other.sizes(), other.device()); }

  Device device() const { return bytes_.device(); }
  const Shape &sizes() const { return sizes_; }
  int64_t dim() const { return std::ssize(sizes_); }
  int64_t numel() const { return offsets_.numel() - 1; }

  /// A copy of all strings, one after the other, as `UInt8`.
  Tensor bytes() const { return bytes_.clone(); }
  /// Where each string starts among those, and then where the last one ends, as `Int64`.
  Tensor offsets() const { return offsets_.clone(); }
  /// Waits for the current stream.
  std::vector<std::string> to_vector() const;

  StringTensor to(Device device) const { return {sizes_, offsets_.to(device), bytes_.to(device)}; }
  StringTensor reshape(const Shape &sizes) const;

  // With `Utf8` they wait for the current stream, and work on the host.
  StringTensor lower(Encoding encoding = Encoding::Ascii) const { return withCase(false, encoding); }
  StringTensor upper(Encoding encoding = Encoding::Ascii) const { return withCase(true, encoding); }

private:
  StringTensor(Shape sizes, Tensor offsets, Tensor bytes)
      : sizes_(std::move(sizes)), offsets_(std::move(offsets)), bytes_(std::move(bytes)) {}
  StringTensor withCase(bool isUpper, Encoding encoding) const;

  Shape sizes_;
  Tensor offsets_, bytes_;
};

} // namespace weft::tensor
