// Gathers of up to two words for each lane, done as gathers of whole words.
//
// The lanes of a gather often read close together: a small table, a clamped neighbour, a resampled row. Two vector
// loads and a permutation then replace it, at a fraction of the cost. That is tested at run time.
#pragma once

#include "compiler/simd/wide_values.h"

namespace weftc {

/// <N x i32> (low, high, indices): each lane gets the word that its index names among the 2 N of `low` and `high`. The
/// name ends in N. The target lowers it.
inline constexpr llvm::StringRef permutePrimitive = "__weft_permute.";

llvm::Value *createPermutation(llvm::IRBuilder<> &builder, llvm::Value *low, llvm::Value *high, llvm::Value *indices);

class WordGather {
public:
  /// Nothing unless `address` has the form that `narrowGather` gives, and the target can permute a vector.
  static std::optional<WordGather> match(llvm::Value *address, unsigned bytes, WideValues &values);

  /// False for an index that is cut out of a number, as in a cipher's table. That is spread over its whole range.
  bool mayFitWindow() const;
  /// All hold if the active lanes of each instance lie in one window, all of which can be read.
  llvm::SmallVector<llvm::Value *> windowTests(llvm::ArrayRef<Instance> instances);

  /// Gives the address if the condition holds, and otherwise one at which a window can be read.
  using Redirect = llvm::function_ref<llvm::Value *(llvm::Value *condition, llvm::Value *address)>;

  // Each gives a word for each lane, whose low bytes are the ones that it reads. Only a window has a second word.
  llvm::Value *loadFromWindow(Instance instance, unsigned word, Redirect orScrap);
  llvm::Value *gather(Instance instance);

private:
  WordGather(llvm::Value *base, llvm::Value *index, llvm::Value *drift, unsigned scale, unsigned bytes,
             WideValues &values)
      : base_(base), index_(index), drift_(drift), scale_(scale), bytes_(bytes), values_(values),
        builder_(values.builder) {}

  unsigned windowBytes() const { return values_.tile.lanes * 8; }
  llvm::Value *splat(llvm::Value *scalar) { return builder_.CreateVectorSplat(values_.tile.lanes, scalar); }
  llvm::Value *activeLanes(Instance instance);
  /// The bytes that offsets count in: a word if they allow it.
  unsigned unit() const;
  llvm::Value *offsets(Instance instance);
  llvm::Value *windowStart(Instance instance);
  llvm::Value *drift(Instance instance);
  llvm::Value *windowAddress(Instance instance);
  llvm::Value *readWords(llvm::Value *offsets, unsigned alignment,
                         llvm::function_ref<llvm::Value *(llvm::Value *)> read);

  /// Of the scalar function. Unless it is null, the drift is added to the index. It is the same in all lanes, so
  /// most of the work on a window is shared by the rounds of a loop, and by gathers that differ only in their drift.
  llvm::Value *base_, *index_, *drift_;
  unsigned scale_, bytes_;
  WideValues &values_;
  llvm::IRBuilder<> &builder_;
  llvm::SmallDenseMap<std::pair<unsigned, unsigned>, llvm::Value *> offsets_; ///< For each instance.
};

} // namespace weftc
