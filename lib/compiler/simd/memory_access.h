// Dependence analysis for the accesses of one work-item in straight-line code.
#pragma once

#include "compiler/simd/narrow_addresses.h"

namespace weftc {

/// The size of the largest record that vector loads and stores move: `long16`.
inline constexpr unsigned maxRecordBytes = 128;

/// Whether a load or a store moves a scalar or a record whose elements are whole bytes. Others run lane by lane.
bool hasRegularType(const llvm::Instruction &access);

/// A load or a store, or anything else that may touch memory.
struct MemoryAccess {
  /// The start and the terms of an address, in a fixed order.
  using Family = llvm::SmallVector<std::pair<llvm::Value *, int64_t>, 4>;

  explicit MemoryAccess(llvm::Instruction &access);

  /// Whether the two must keep their order. This one is a plain load or store.
  bool conflictsWith(const MemoryAccess &other) const;

  llvm::Instruction *instruction;
  llvm::Value *pointer = nullptr; ///< Null unless it is a plain load or store.
  AddressSum address{};
  Family family; ///< Equal for accesses that are a constant distance apart.
  int64_t bytes = 0;
};

} // namespace weftc
