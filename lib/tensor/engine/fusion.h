// Turns expressions into the outline of a kernel and its arguments.
#pragma once

#include "tensor/engine/kernel_types.h"
#include "tensor/engine/storage.h"

namespace weft::tensor::detail {

struct Target {
  const std::shared_ptr<Block> &block;
  DType dtype;
  const Layout &layout;
};

/// A launch under construction, which goes through all positions within some sizes.
class Fusion {
public:
  /// A dimension of the loops, perhaps several of the sizes merged.
  struct Axis {
    int64_t size;
    size_t dim; ///< The innermost of those, whose strides it has.
    bool isReduced;
    int64_t step = 1; ///< In elements of that dimension.
  };

  /// The sizes must outlive it. With `produced`, the steps become the epilogue of that storage's producer.
  Fusion(StreamState &stream, const Shape &sizes, const Storage *produced = nullptr);

  // These add to the steps for one position, and return the one with the value.
  size_t evaluateRoot(const Expression &expression, bool isSecondUse);
  size_t evaluate(const Expression &expression);
  size_t evaluate(const View &view, DType as);
  size_t scalar(Scalar value, DType dtype);
  size_t converted(size_t step, DType dtype);
  /// Of the element in a storage of that layout.
  size_t position(const Layout &layout, DType dtype);

  /// After the last step. Returns the axes, innermost first by the strides of the output or, if any is reduced, of the
  /// first input.
  const std::vector<Axis> &arrange(const Layout &output, const std::vector<bool> &reduced = {});

  void runElementwise(size_t result, const std::shared_ptr<Block> &output);
  /// Returns false, and launches nothing, if the axes do not go by the rows of the producer.
  bool runProducer(size_t result, const std::shared_ptr<Block> &output);
  /// `numbers` are the parameters that `Outline::Reduction` lists.
  void runReduction(size_t result, const std::shared_ptr<Block> &output, Outline::Reduction reduction,
                    std::initializer_list<int64_t> numbers, std::array<size_t, 3> global);

private:
  size_t add(Outline::Step step);
  uint16_t addAccess(const Layout &layout);
  uint16_t addPointer(const std::shared_ptr<Block> &block, DType dtype);
  int64_t strideOf(size_t access, size_t dim) const { return accesses_[access * (sizes_.size() + 1) + 1 + dim]; }
  void unrollFirstAxis();
  void standardizeAxes(bool reduces);
  bool shouldFuse(const View &view) const;
  void addArguments(size_t result, const std::shared_ptr<Block> &output, std::initializer_list<int64_t> numbers);
  void run(size_t result, const std::shared_ptr<Block> &output, std::initializer_list<int64_t> numbers);

  StreamState &stream_;
  const Shape &sizes_;
  const Storage *const produced_;
  const bool isTiny_;
  bool isSecondUse_ = false;
  Outline outline_;
  std::vector<int64_t> accesses_; ///< For each, its offset and then its stride in each of the sizes.
  std::vector<Axis> axes_;
  std::vector<std::pair<const Storage *, size_t>> fused_;
  std::vector<std::shared_ptr<Block>> blocks_;
  Launch launch_;
};

/// `isSecondUse` says that another kernel has taken the expression in.
void runElementwise(StreamState &stream, const Target &target, const Expression &expression, bool isSecondUse = false);

/// Fills the block of a deferred storage.
void compute(Storage &storage);

} // namespace weft::tensor::detail
