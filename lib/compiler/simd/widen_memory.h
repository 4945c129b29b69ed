#pragma once

#include "compiler/simd/wide_values.h"

namespace llvm {
class TargetTransformInfo;
}

namespace weftc {

class VectorCover;

/// Widens loads and stores, each in the cheapest way that its address allows: as a scalar, as consecutive vectors with
/// shuffles, as a gather or scatter, or lane by lane. Idle lanes never write, and never cause a read of a page that no
/// other lane reads.
class MemoryWidener {
public:
  MemoryWidener(WideValues &values, const llvm::TargetTransformInfo &target)
      : values_(values), builder_(values.builder), target_(target) {}

  void widen(llvm::LoadInst &load);
  void widen(llvm::StoreInst &store);

private:
  struct Access;
  using Results = llvm::SmallVector<Parts, 1>; ///< For each instance.
  using Emit = llvm::function_ref<Results()>;

  Access describe(llvm::Instruction &instruction, llvm::Type *type, Dependence dependence) const;
  bool isDense(const Access &access) const;
  bool canMaskDense(const Access &access) const;
  Results choose(const Access &access, Emit dense, Emit general);
  Results forEach(const Access &access, llvm::function_ref<Parts(Instance)> emit) const;
  Results branch(llvm::ArrayRef<llvm::Value *> conditions, Emit usually, Emit otherwise);

  void prefetch(const Access &access);
  Parts loadScalars(const Access &access, llvm::Value *address, Instance instance);
  Parts loadDense(const Access &access, Instance instance);
  Results loadScattered(const Access &access);
  Parts loadGeneral(const Access &access, Instance instance);
  Parts remember(llvm::Value *records, Parts parts);
  void storeScalars(const Access &access, Instance instance);
  void storeDense(const Access &access, Instance instance);
  void storeGeneral(const Access &access, Instance instance);

  bool favorsGather(const Access &access, llvm::Value *mask) const;
  llvm::Value *elementAddress(const Access &access, Instance instance, int64_t index);
  llvm::Value *elementMask(const Access &access, llvm::Value *mask, llvm::ArrayRef<int> contents);
  llvm::Value *denseMask(const Access &access, Instance instance);
  llvm::Value *addressVector(const Access &access, Instance instance);
  llvm::SmallVector<llvm::Value *> laneAddresses(const Access &access, Instance instance, llvm::Value *mask);
  llvm::SmallVector<llvm::Value *> driftingAddresses(const Access &access, Instance instance);
  llvm::SmallVector<llvm::Value *> takeApart(llvm::Value *vector);
  llvm::Value *orScrap(llvm::Value *active, llvm::Value *address);
  llvm::Value *storedRecords(const Access &access, Instance instance);
  bool suitsInterleaving(const Access &access) const;
  bool interleaves(const Access &access, const VectorCover &cover, llvm::Value *mask) const;

  WideValues &values_;
  llvm::IRBuilder<> &builder_;
  const llvm::TargetTransformInfo &target_;
  llvm::AllocaInst *scrap_ = nullptr, *lanes_ = nullptr;
  /// By their first part: records as they lie in memory, and their parts.
  llvm::DenseMap<llvm::Value *, std::pair<llvm::Value *, Parts>> loadedRecords_;
  unsigned shortcuts_ = 0;
};

} // namespace weftc
