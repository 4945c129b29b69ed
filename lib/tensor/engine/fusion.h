// Turns expressions into kernels. The source depends on the operations and on which strides are 0 or 1, not on sizes.
#pragma once

#include "tensor/engine/kernel_types.h"
#include "tensor/engine/storage.h"

namespace weft::tensor::detail {

struct Target {
  std::shared_ptr<Block> block;
  DType dtype;
  Layout layout;
};

/// A kernel under construction, which goes through all positions within some sizes.
class Fusion {
public:
  /// A dimension of the loops, perhaps several of the sizes merged.
  struct Axis {
    int64_t size;
    bool isReduced;
    Shape strides; ///< Of each access.
  };

  Fusion(StreamState &stream, Shape sizes) : stream_(stream), sizes_(std::move(sizes)) {}

  // These add to the statements for one position, and return the variable with the value.
  std::string evaluate(const Expression &expression);
  std::string evaluate(const View &view, DType as);
  /// Returns the name of the pointer and the number of the access.
  std::pair<std::string, size_t> access(const std::shared_ptr<Block> &block, DType dtype, const Layout &layout);

  /// Passes another block in the place of one that was accessed.
  void replace(const std::shared_ptr<Block> &old, const std::shared_ptr<Block> &block) {
    for (auto &argument : launch_.arguments)
      if (auto *given = std::get_if<0>(&argument); given && *given == old) *given = block;
  }

  /// After the last access. Returns the axes, innermost first by the strides of access `leader`; the variable of axis k
  /// is `d<k>`.
  const std::vector<Axis> &arrange(size_t leader, const std::vector<bool> &reduced = {});

  /// The name of a new parameter.
  std::string number(int64_t value);
  std::string scalar(Scalar value, DType dtype);
  /// Declares the variables of the axes, which `flat` counts through.
  std::string split(std::string_view flat, std::span<const size_t> axes);
  /// The element of an access at the present position.
  std::string indexOf(size_t access);
  /// Those of the position.
  std::string statements();

  std::string addFunction(std::string_view code, DType result, std::span<const DType> parameters);
  void run(std::string_view body, std::array<size_t, 3> global, std::array<size_t, 3> local = {});

private:
  struct Access {
    Shape strides;
    int64_t offset;
    bool isRead = false;
  };

  std::string define(DType dtype, std::string_view value);
  bool shouldFuse(const View &view) const;

  StreamState &stream_;
  const Shape sizes_;
  TypeSet types_;
  bool isLarge_ = false;
  std::vector<Access> accesses_;
  std::vector<Axis> axes_;
  std::vector<std::pair<const Storage *, std::string>> fused_;
  std::vector<std::tuple<const Block *, DType, std::string>> pointers_;
  std::string functions_, parameters_, statements_;
  size_t names_ = 0;
  Launch launch_;
};

void runElementwise(StreamState &stream, const Target &target, const Expression &expression);

} // namespace weft::tensor::detail
