#pragma once

#include "tensor/engine/storage.h"

namespace weft::tensor::detail {

/// From a result's gradient to that of one input. It may keep the result's sizes and dtype.
using Derivative = std::function<Tensor(const Tensor &)>;

/// The history of a tensor that requires a gradient.
struct Node {
  struct Edge {
    std::shared_ptr<Node> input;
    Derivative derivative;
  };

  Node(const Tensor &tensor, bool isLeaf);
  ~Node();

  const uint64_t order; ///< Above that of all its inputs.
  Shape sizes;
  const DType dtype;
  const bool isLeaf;
  std::vector<Edge> edges; ///< Emptied by a backward pass that does not retain the graph.
  std::vector<Derivative> hooks;
  Tensor grad;
};

bool isGradEnabled();
/// Whether an operation on it would record history now.
bool isTracked(const Operand &operand);

struct Dependence {
  Operand input;
  Derivative derivative;
};

/// For an operation that has none. It throws, since a missing term would make the gradient wrong without a sign.
Derivative noDerivative(std::string cause);

/// Gives a new tensor its history, if it can have a gradient and any input is tracked.
Tensor record(Tensor result, std::span<const Dependence> dependences);
inline Tensor record(Tensor result, std::initializer_list<Dependence> dependences) {
  return record(std::move(result), std::span(dependences.begin(), dependences.end()));
}

/// A value that a derivative needs. It throws if the tensor has been written since.
class Saved {
public:
  Saved(const Operand &operand);
  Saved(const Tensor &tensor) : Saved(Operand(tensor)) {}
  const Operand &operand() const;
  const Tensor &operator*() const { return std::get<Tensor>(operand().value); }
  const Tensor *operator->() const { return &**this; }

private:
  Operand operand_;
  std::shared_ptr<uint64_t> version_; ///< Shared with a graph that saves the value anew at each replay.
};

} // namespace weft::tensor::detail
