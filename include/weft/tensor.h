// The tensor. Names and meanings are PyTorch's; doc/tensors.md lists the differences.
#pragma once

#include "weft/device.h"
#include "weft/dtype.h"

#include <iosfwd>
#include <optional>
#include <span>

namespace weft::tensor {

namespace detail {
struct TensorState;
}

using Shape = std::vector<int64_t>;

enum class MemoryFormat { Contiguous, ChannelsLast };

/// What is left out comes from the tensor that the new one is like, or else from the defaults.
struct Options {
  std::optional<DType> dtype = {};
  std::optional<Device> device = {};
  bool requires_grad = false;
  bool pin_memory = false;
  std::optional<MemoryFormat> memory_format = {};
};

class Generator;
class Operand;
class Index;
struct ValuesAndIndices;
template <class T, size_t Rank> class Accessor;

/// A handle: copies of it are the same tensor. Negative dimensions count from the end.
class Tensor {
public:
  /// An undefined tensor.
  Tensor() = default;
  explicit Tensor(std::shared_ptr<detail::TensorState> state) : state_(std::move(state)) {}
  Tensor(const Tensor &) = default;
  Tensor(Tensor &&) = default;
  Tensor &operator=(const Tensor &) & = default;
  Tensor &operator=(Tensor &&) & = default;
  /// Assigning to a temporary writes the elements that it came from, as in `t[0] = x` and `t.index({ids}) = 0`.
  void operator=(const Tensor &source) &&;
  void operator=(Scalar value) &&;
  bool defined() const { return state_ != nullptr; }

  Device device() const;
  DType dtype() const;
  const Shape &sizes() const;
  const Shape &strides() const;
  int64_t size(int64_t dim) const;
  int64_t dim() const;
  int64_t numel() const;
  int64_t storage_offset() const;
  Options options() const { return {dtype(), device()}; }
  bool is_contiguous(MemoryFormat format = MemoryFormat::Contiguous) const;
  bool is_pinned() const;
  /// Whether they share their storage.
  bool is_alias_of(const Tensor &other) const;
  /// Empty for a dimension without a name.
  std::vector<std::string> names() const;

  // Reading waits for the current stream. Elements are converted to `T`, and come in row-major order.
  template <class T> T item() const {
    T value{};
    read(dtype_of<T>(), &value, count_for("item", true));
    return value;
  }
  template <class T> std::vector<T> to_vector() const {
    std::vector<std::conditional_t<std::same_as<T, bool>, uint8_t, T>> values(count_for("to_vector"));
    read(dtype_of<T>(), values.data(), numel());
    if constexpr (std::same_as<T, bool>)
      return {values.begin(), values.end()};
    else
      return values;
  }
  void read(DType dtype, void *elements, int64_t count) const;
  /// Maps the tensor into the host's memory for as long as the result lives. `T` is its own element type, and const
  /// unless the host writes. Meanwhile operations on the tensor are synchronous. On a device with its own memory they
  /// throw instead, unless both they and the accessor only read.
  template <class T, size_t Rank> Accessor<T, Rank> accessor() const {
    std::shared_ptr<void> mapping = map_to_host(dtype_of<std::remove_const_t<T>>(), Rank, !std::is_const_v<T>);
    return Accessor<T, Rank>(std::move(mapping), strides());
  }

  Tensor new_empty(const Shape &sizes, const Options &options = {}) const;
  Tensor new_zeros(const Shape &sizes, const Options &options = {}) const { return new_full(sizes, 0, options); }
  Tensor new_ones(const Shape &sizes, const Options &options = {}) const { return new_full(sizes, 1, options); }
  Tensor new_full(const Shape &sizes, Scalar value, const Options &options = {}) const;

  // Views share the storage. `reshape` and `flatten` copy if they must, and `index` does if it is given a tensor.
  Tensor as_strided(const Shape &sizes, const Shape &strides, std::optional<int64_t> storage_offset = {}) const;
  Tensor view(const Shape &sizes) const;
  Tensor view_as(const Tensor &other) const;
  Tensor reshape(const Shape &sizes) const;
  Tensor flatten(int64_t start_dim = 0, int64_t end_dim = -1) const;
  Tensor squeeze(std::optional<int64_t> dim = {}) const;
  Tensor unsqueeze(int64_t dim) const;
  Tensor expand(const Shape &sizes) const;
  Tensor permute(const Shape &dims) const;
  Tensor transpose(int64_t dim0, int64_t dim1) const;
  Tensor t() const;
  Tensor slice(int64_t dim, std::optional<int64_t> start, std::optional<int64_t> end, int64_t step = 1) const;
  Tensor narrow(int64_t dim, int64_t start, int64_t length) const;
  Tensor select(int64_t dim, int64_t index) const;
  Tensor operator[](int64_t index) const { return select(0, index); }
  /// As `index({indices})`.
  Tensor operator[](const Tensor &indices) const;
  Tensor index(const std::vector<Index> &indices) const;
  Tensor diagonal(int64_t offset = 0, int64_t dim1 = 0, int64_t dim2 = 1) const;
  Tensor unfold(int64_t dim, int64_t size, int64_t step) const;
  std::vector<Tensor> split(int64_t size, int64_t dim = 0) const;
  std::vector<Tensor> split(const Shape &sizes, int64_t dim = 0) const;
  std::vector<Tensor> chunk(int64_t chunks, int64_t dim = 0) const;
  Tensor rename(const std::vector<std::string> &names) const;
  const Tensor &resize_(const Shape &sizes) const;

  // `contiguous` and `to` return the tensor itself if it is as asked.
  Tensor clone(std::optional<MemoryFormat> format = {}) const;
  Tensor contiguous(MemoryFormat format = MemoryFormat::Contiguous) const;
  Tensor to(DType dtype) const;
  Tensor to(Device device) const;
  Tensor tile(const Shape &repeats) const;
  Tensor pin_memory() const;

  // As the functions in operations.h.
  Tensor abs() const;
  Tensor neg() const;
  Tensor square() const;
  Tensor sqrt() const;
  Tensor rsqrt() const;
  Tensor exp() const;
  Tensor log() const;
  Tensor sin() const;
  Tensor cos() const;
  Tensor tanh() const;
  Tensor erf() const;
  Tensor sigmoid() const;
  Tensor relu() const;
  Tensor pow(const Operand &exponent) const;
  Tensor clamp(std::optional<Scalar> min, std::optional<Scalar> max = {}) const;
  Tensor softmax(int64_t dim) const;
  Tensor log_softmax(int64_t dim) const;
  Tensor matmul(const Tensor &other) const;
  Tensor masked_fill(const Tensor &mask, Scalar value) const;
  Tensor gather(int64_t dim, const Tensor &index) const;
  Tensor tril(int64_t diagonal = 0) const;
  Tensor triu(int64_t diagonal = 0) const;

  // In place.
  const Tensor &operator+=(const Operand &other) const { return add_(other); }
  const Tensor &operator-=(const Operand &other) const { return sub_(other); }
  const Tensor &operator*=(const Operand &other) const { return mul_(other); }
  const Tensor &operator/=(const Operand &other) const { return div_(other); }
  const Tensor &copy_(const Tensor &source) const;
  const Tensor &fill_(Scalar value) const;
  const Tensor &zero_() const;
  /// Python's `t[indices] = values`. Where an index repeats, the last value stays; with `accumulate`, all are added.
  const Tensor &index_put_(const std::vector<Index> &indices, const Operand &values, bool accumulate = false) const;
  const Tensor &add_(const Operand &other) const;
  const Tensor &sub_(const Operand &other) const;
  const Tensor &mul_(const Operand &other) const;
  const Tensor &div_(const Operand &other) const;
  const Tensor &scale_(Scalar factor, Scalar bias = 0) const;
  const Tensor &clamp_(std::optional<Scalar> min, std::optional<Scalar> max = {}) const;
  const Tensor &neg_() const;
  const Tensor &reciprocal_() const;
  const Tensor &square_() const;
  const Tensor &sqrt_() const;
  const Tensor &exp_() const;
  const Tensor &log_() const;
  const Tensor &sin_() const;
  const Tensor &cos_() const;
  const Tensor &tanh_() const;
  const Tensor &sigmoid_() const;
  const Tensor &relu_() const;
  const Tensor &conj_() const;
  /// See `map`.
  const Tensor &transform_(const std::string &expression) const;
  /// Null is the device's default generator.
  const Tensor &uniform_(double from = 0, double to = 1, Generator *generator = nullptr) const;
  const Tensor &normal_(double mean = 0, double std = 1, Generator *generator = nullptr) const;

  // No dimensions means all.
  Tensor sum(const Shape &dims = {}, bool keepdim = false) const;
  Tensor mean(const Shape &dims = {}, bool keepdim = false) const;
  Tensor prod(const Shape &dims = {}, bool keepdim = false) const;
  Tensor amax(const Shape &dims = {}, bool keepdim = false) const;
  Tensor amin(const Shape &dims = {}, bool keepdim = false) const;
  Tensor all(const Shape &dims = {}, bool keepdim = false) const;
  Tensor any(const Shape &dims = {}, bool keepdim = false) const;
  Tensor var(const Shape &dims = {}, double correction = 1, bool keepdim = false) const;
  Tensor std(const Shape &dims = {}, double correction = 1, bool keepdim = false) const;
  Tensor max() const { return amax(); }
  ValuesAndIndices max(int64_t dim, bool keepdim = false) const;
  Tensor argmax(std::optional<int64_t> dim = {}, bool keepdim = false) const;
  Tensor min() const { return amin(); }
  ValuesAndIndices min(int64_t dim, bool keepdim = false) const;
  Tensor argmin(std::optional<int64_t> dim = {}, bool keepdim = false) const;
  Tensor sum_to_size(const Shape &sizes) const;

  // Over one dimension. They are templates, so that empty braces do not become dimension 0.
  Tensor sum(std::integral auto dim, bool keepdim = false) const { return sum(Shape(1, dim), keepdim); }
  Tensor mean(std::integral auto dim, bool keepdim = false) const { return mean(Shape(1, dim), keepdim); }
  Tensor prod(std::integral auto dim, bool keepdim = false) const { return prod(Shape(1, dim), keepdim); }
  Tensor amax(std::integral auto dim, bool keepdim = false) const { return amax(Shape(1, dim), keepdim); }
  Tensor amin(std::integral auto dim, bool keepdim = false) const { return amin(Shape(1, dim), keepdim); }
  Tensor all(std::integral auto dim, bool keepdim = false) const { return all(Shape(1, dim), keepdim); }
  Tensor any(std::integral auto dim, bool keepdim = false) const { return any(Shape(1, dim), keepdim); }

  bool requires_grad() const;
  const Tensor &requires_grad_(bool requires_grad = true) const;
  bool is_leaf() const;
  /// Of a leaf. Undefined until a backward pass has reached it.
  Tensor grad() const;
  void set_grad(Tensor grad) const;
  Tensor detach() const;
  /// The hook sees this tensor's gradient, and may return one to take its place, or else an undefined tensor.
  void register_hook(std::function<Tensor(const Tensor &)> hook) const;
  /// Adds to the gradient of each leaf. A tensor of one element needs no `gradient`.
  void backward(const Tensor &gradient = {}, bool retain_graph = false) const;

  /// Its memory is not reused before that stream's work up to the time of its release is done.
  void record_stream(const Stream &stream) const;

  /// Throws if it is undefined.
  detail::TensorState &state() const;
  std::weak_ptr<detail::TensorState> weak_state() const { return state_; }

private:
  /// `numel`, for an operation that reads them all or a single one.
  int64_t count_for(const char *operation, bool is_single = false) const;
  void assign(const Operand &values);
  std::shared_ptr<void> map_to_host(DType dtype, size_t rank, bool writes) const;

  std::shared_ptr<detail::TensorState> state_;
};

std::ostream &operator<<(std::ostream &stream, const Tensor &tensor);
/// As in "[2, 3]". `Shape` is a type of the standard library, so only a `using` makes this visible.
std::ostream &operator<<(std::ostream &stream, const Shape &sizes);

struct ValuesAndIndices {
  Tensor values, indices;
};

/// A tensor or a number.
class Operand {
public:
  Operand(Tensor tensor) : value(std::move(tensor)) {}
  Operand(std::convertible_to<Scalar> auto number) : value(Scalar(number)) {}
  std::variant<Tensor, Scalar> value;
};

struct Slice {
  std::optional<int64_t> start = {}, end = {};
  int64_t step = 1;
};
struct None {};
struct Ellipsis {};

/// What stands between two commas in Python's brackets. A tensor holds integers, or is a mask of `Bool`.
class Index : public std::variant<int64_t, Slice, None, Ellipsis, Tensor> {
public:
  using variant::variant;
};

template <class T, size_t Rank> class Accessor {
public:
  Accessor(std::shared_ptr<void> mapping, Shape strides) : mapping_(std::move(mapping)), strides_(std::move(strides)) {}

  /// The indices are not checked.
  T &operator()(std::integral auto... indices) const {
    static_assert(sizeof...(indices) == Rank);
    [[maybe_unused]] const int64_t *stride = strides_.data();
    int64_t offset = 0;
    ((offset += static_cast<int64_t>(indices) * *stride++), ...);
    return static_cast<T *>(mapping_.get())[offset];
  }

private:
  std::shared_ptr<void> mapping_;
  Shape strides_;
};

/// While one lives, this thread's operations record no history.
class NoGradGuard {
public:
  NoGradGuard();
  NoGradGuard(const NoGradGuard &) = delete;
  ~NoGradGuard();

private:
  bool previous_;
};

} // namespace weft::tensor
