// Calls that let scalar IR speak about the tile around a work-item. Widening gives them their meaning.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include <optional>

namespace weftc {

enum class Marker {
  Lane,     ///< i32 (): the work-item's place in its row of the tile.
  Row,      ///< i32 (): its row.
  First,    ///< T (T): the value in the first lane of the row, whether or not that lane is active.
  Shared,   ///< T (T): the value, which is expected to be the same in the whole row. See shared_quotients.h.
  AnyInRow, ///< i1 (i1): whether it holds in any lane of the row, active or not.
  Any,      ///< i1 (i1): whether it holds anywhere in the tile.
  Mask,     ///< void (i1): the instructions up to the next mask or branch act only where this holds.
  /// ptr (ptr address, ptr base, i64 stride, i1 holds): `address`, with the fact that it is `base + lane * stride` in
  /// each active lane if `holds`. Where `holds` is always true, `address` is poison. In place of the stride there may
  /// be a constant vector with an offset for each lane.
  Strided,
  // For sub-groups, in a tile of one vector:
  SubGroup, ///< i32 (): the sub-group's id. `placeSubGroup` replaces it before widening.
  Ballot,   ///< i32 (i1): a bit for each active lane in which it holds.
  Shuffle,  ///< T (T value, i32 lane): the i32 or i64 value in another lane.
  Lockstep, ///< void (): no access to memory may be moved across it while the code is scalar.
};

llvm::CallInst *createMarker(llvm::IRBuilderBase &builder, Marker marker, llvm::ArrayRef<llvm::Value *> operands = {});

std::optional<Marker> markerOf(const llvm::Value *value);

/// Makes a tile return false before `place` if the condition holds, which is rare. Masked code then runs in its stead.
void refuseTileIf(llvm::Value *condition, llvm::Instruction &place);

/// Metadata on a load that moves so far in each round of its loop that the hardware cannot predict it.
inline constexpr const char *leapsMetadata = "weft.leaps";

/// Marks the declaration of a pure function of scalars that the target also has for vectors. Widening calls it under
/// the same name followed by a dot and the number of lanes.
inline constexpr const char *elementwiseAttribute = "weft.elementwise";

} // namespace weftc
