// Gathers whose lanes read two runs of consecutive elements.
//
// A group often copies a block of a matrix as `matrix[(top + i / n) * pitch + left + i % n]`. A vector then has the end
// of one row and the start of the next. Two vector loads and a blend replace the gather. That is tested at run time.
#pragma once

#include "compiler/simd/wide_values.h"

namespace weftc {

class RunGather {
public:
  /// Nothing unless the address has the form that `narrowGather` gives, and its index has a quotient as a row's number.
  static std::optional<RunGather> match(llvm::Value *address, llvm::Type *element, WideValues &values);

  /// Whether all lanes are active, and each is in the run of the first lane or in a later run, of the last lane. Both
  /// loads then lie between elements that the kernel reads.
  llvm::Value *test(llvm::ArrayRef<Instance> instances);
  llvm::Value *load(Instance instance);

private:
  RunGather(llvm::GetElementPtrInst &address, llvm::Value *index, llvm::Type *element, WideValues &values)
      : address_(address), index_(index), element_(element), values_(values), builder_(values.builder) {}

  /// For each lane, the index at which a vector starts that has the lane's element in its place.
  struct Starts {
    llvm::Value *all, *first, *last, *isFirst;
  };
  const Starts &starts(Instance instance);

  llvm::GetElementPtrInst &address_;
  llvm::Value *index_;
  llvm::Type *element_;
  WideValues &values_;
  llvm::IRBuilder<> &builder_;
  llvm::SmallDenseMap<std::pair<unsigned, unsigned>, Starts> starts_; ///< For each instance.
};

} // namespace weftc
