// What a `Tensor` is a handle to, and what the operations share.
#pragma once

#include "tensor/autograd.h"
#include "tensor/engine/kernel_types.h"
#include "weft/operations.h"

namespace weft::tensor::detail {

/// Shared by a tensor and the views that were made from it, which an operation in place would all have to rewrite.
struct Family {
  std::weak_ptr<TensorState> base;
};

struct TensorState {
  View view;
  std::vector<std::string> names = {};
  std::shared_ptr<Node> node = {}; ///< Set if it requires a gradient.
  std::shared_ptr<Family> family = {};
  bool isView = false;
  /// Set on the copy that `index` returns: it writes to the elements that were copied.
  std::function<void(const Operand &)> assignToSource = {};
};

inline const View &viewOf(const Tensor &tensor) { return tensor.state().view; }
inline Tensor wrap(View view) { return Tensor(std::make_shared<TensorState>(std::move(view))); }

/// The tensor's storage under another layout, with no history.
Tensor alias(const Tensor &tensor, Layout layout);

/// For a new tensor that only came about by way of views, which nobody else has.
Tensor asFresh(Tensor tensor);

/// Its memory, for a kernel of one's own on the current stream. These need the engine's lock.
inline const std::shared_ptr<Block> &blockOf(const Tensor &tensor) { return viewOf(tensor).forReading(); }
void runKernel(Device device, const Recipe &recipe, Launch launch);
/// Up to three sizes. No local size leaves it to the driver.
Launch launchOver(const Shape &global, const Shape &local);
/// Passes each tensor packed, and each number as a `long`. The macros A, B and so on are the tensors' element types.
/// The kernel may write only new tensors.
void runWritten(Recipe recipe, const Shape &global, const std::vector<Operand> &arguments, const Shape &local = {});
/// Row-major from the start of its block, with no history.
Tensor packed(const Tensor &tensor);
/// The block of that, for a launch.
std::shared_ptr<Block> packedBlock(const Tensor &tensor);

/// `own`, and what that leaves out from the tensor.
Options optionsLike(const Tensor &tensor, Options own);
/// Applies the options that do not concern the values.
Tensor finish(const Tensor &made, const Options &options);

/// Each element is its position in row-major order, as `Int64`.
Tensor positions(const Shape &sizes, Device device);

/// One input of `apply`, and the dtype that it is converted to.
struct Term {
  Operand operand;
  DType as;
};

/// The elementwise operation `name`, with no history. See `Expression`.
Tensor apply(const char *name, std::string code, DType dtype, std::span<const Term> terms,
             std::string_view helpers = {});
inline Tensor apply(const char *name, std::string code, DType dtype, std::initializer_list<Term> terms,
                    std::string_view helpers = {}) {
  return apply(name, std::move(code), dtype, std::span(terms.begin(), terms.end()), helpers);
}

/// Writes a tensor that nobody else has, with no history. If it is deferred, it is computed straight into its place.
void overwrite(const char *name, const Tensor &target, const Tensor &fresh);
/// Replaces the target's values, and if need be its history, by `operation` of it.
const Tensor &inPlace(const char *name, const Tensor &target, bool hasHistory,
                      const std::function<Tensor(const Tensor &)> &operation);

/// The right side of an assignment to elements of `target` that have these sizes. The result broadcasts to them. As in
/// Python, it may have more dimensions if those have a size of one.
Tensor valuesFor(const char *name, const Tensor &target, const Shape &sizes, const Operand &values);
/// Throws if elements of the target share their memory, as after `expand`.
void requireWritable(const char *name, const Tensor &target);

/// Throws if an operand of the operation `name` is an undefined tensor.
void requireDefined(const char *name, const Tensor &operand);
void requireDefined(const char *name, const Operand &operand);
template <class... More>
void requireDefined(const char *name, const auto &first, const auto &second, const More &...more) {
  requireDefined(name, first);
  requireDefined(name, second, more...);
}

/// How often this thread has handed a tensor's values to the host, where no history can follow them.
uint64_t hostReadCount();

/// Throws for a whole number that an integer dtype cannot hold.
void requireFits(const char *name, Scalar value, DType dtype);
void requireSameDevice(const char *name, const Tensor &first, const Tensor &second);
/// Also that both have one dtype.
void requireAlike(const char *name, const Tensor &first, const Tensor &second);

/// The elements at these row-major positions, in their shape.
Tensor take(const Tensor &tensor, const Tensor &positions);
/// A vector of `count` sums of the values, which go where their positions say. No history.
Tensor scatterSums(const Tensor &values, const Tensor &positions, int64_t count);

} // namespace weft::tensor::detail
