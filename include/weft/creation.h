#pragma once

#include "weft/tensor.h"

namespace weft::tensor {

Tensor empty(const Shape &sizes, const Options &options = {});
Tensor zeros(const Shape &sizes, const Options &options = {});
Tensor ones(const Shape &sizes, const Options &options = {});
Tensor full(const Shape &sizes, Scalar value, const Options &options = {});
Tensor empty_like(const Tensor &other, const Options &options = {});
Tensor full_like(const Tensor &other, Scalar value, const Options &options = {});
inline Tensor zeros_like(const Tensor &other, const Options &options = {}) { return full_like(other, 0, options); }
inline Tensor ones_like(const Tensor &other, const Options &options = {}) { return full_like(other, 1, options); }
Tensor eye(int64_t rows, std::optional<int64_t> columns = {}, const Options &options = {});
Tensor arange(Scalar start, Scalar end, Scalar step = 1, const Options &options = {});
inline Tensor arange(Scalar end, const Options &options = {}) { return arange(0, end, 1, options); }
Tensor linspace(double start, double end, int64_t steps, const Options &options = {});

/// Copies elements that lie in row-major order, and converts them if the options name another dtype.
Tensor from_bytes(std::span<const std::byte> bytes, DType dtype, const Shape &sizes, const Options &options = {});
template <class T> Tensor from_vector(const std::vector<T> &values, const Shape &sizes, const Options &options = {}) {
  if constexpr (std::same_as<T, bool>) {
    std::vector<uint8_t> bytes(values.begin(), values.end());
    return from_bytes(std::as_bytes(std::span(bytes)), DType::Bool, sizes, options);
  } else {
    return from_bytes(std::as_bytes(std::span(values)), dtype_of<T>(), sizes, options);
  }
}

/// A vector. As in Python, integers give `Int64` and reals the default dtype.
template <class T> Tensor tensor(std::initializer_list<T> values, Options options = {}) {
  if (!options.dtype) options.dtype = Scalar(T()).dtype();
  return from_vector(std::vector<T>(values), {std::ssize(values)}, options);
}

/// Uses the memory itself. An operation has read and written it by the time that it returns; on a device with its own
/// memory, that takes a copy each time. No strides means row-major.
/// The thread that lets go of the memory last, by ending a tensor, a history or a `Graph`, calls `deleter`.
Tensor from_blob(void *data, const Shape &sizes, const Shape &strides = {}, std::function<void(void *)> deleter = {},
                 const Options &options = {});

/// As `from_blob` for memory that is only read, and without its waits. The caller must neither change nor free the
/// memory from the first operation that uses it until the stream has been synchronised. It may do so again and again.
/// Unless the device `shares_host_memory`, it gets a copy now, and sees no later change.
Tensor borrow(const void *data, const Shape &sizes, const Shape &strides = {}, const Options &options = {});

/// Philox 4x32-10. A number depends only on the seed and its position in the sequence, whatever the device.
class Generator {
public:
  struct State {
    uint64_t seed = 0, offset = 0;
  };

  explicit Generator(uint64_t seed = 0) { manual_seed(seed); }
  /// A copy goes on by itself.
  Generator(const Generator &other) { *state_ = *other.state_; }
  Generator &operator=(const Generator &other) { // NOLINT(bugprone-unhandled-self-assignment)
    *state_ = *other.state_;
    return *this;
  }
  static Generator &default_for(Device device = {});

  /// Also goes back to the start.
  void manual_seed(uint64_t seed) { *state_ = {seed}; }
  uint64_t initial_seed() const { return state_->seed; }
  /// How many numbers it has given.
  uint64_t get_offset() const { return state_->offset; }
  void set_offset(uint64_t offset) { state_->offset = offset; }
  Generator clone() const { return *this; }

  /// A `Graph` that draws from it shares this.
  const std::shared_ptr<State> &state() { return state_; }

private:
  const std::shared_ptr<State> state_ = std::make_shared<State>();
};

// Null is the device's default generator.
Tensor rand(const Shape &sizes, const Options &options = {}, Generator *generator = nullptr);
Tensor randn(const Shape &sizes, const Options &options = {}, Generator *generator = nullptr);
/// With a mean and a deviation for each element.
Tensor normal(const Operand &mean, const Operand &std, Generator *generator = nullptr);

} // namespace weft::tensor
