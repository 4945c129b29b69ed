#include "compiler/cpu/lower/sub_groups.h"

#include "compiler/common/ir.h"
#include "compiler/common/sub_group_primitives.h"
#include "compiler/simd/markers.h"

using namespace llvm;

namespace weftc {
namespace {

constexpr StringRef width = "__weft_sub_group_width", id = "__weft_sub_group_id", localId = "__weft_sub_group_local_id";

} // namespace

bool usesSubGroups(Function &kernel) {
  return any_of(
      std::array{width, id, localId, ballotPrimitive, shufflePrimitive, longShufflePrimitive, subGroupBarrierPrimitive},
      [&](StringRef name) { return !callsTo(kernel, name).empty(); });
}

void lowerSubGroups(Function &item, const ItemSpace &space) {
  lowerCalls(item, width, [&](IRBuilder<> &builder, CallInst &) { return builder.getInt32(space.lanes); });
  lowerCalls(item, id, [&](IRBuilder<> &builder, CallInst &) {
    return space.vectorsAreSubGroups ? createMarker(builder, Marker::SubGroup) : space.linearId(builder, item);
  });
  for (auto [name, marker] : {std::pair{localId, Marker::Lane},
                              {ballotPrimitive, Marker::Ballot},
                              {shufflePrimitive, Marker::Shuffle},
                              {longShufflePrimitive, Marker::Shuffle},
                              {subGroupBarrierPrimitive, Marker::Lockstep}})
    lowerCalls(item, name, [&](IRBuilder<> &builder, CallInst &call) -> Value * {
      if (space.vectorsAreSubGroups) return createMarker(builder, marker, SmallVector<Value *>(call.args()));
      return call.arg_empty() ? builder.getInt32(0) : builder.CreateZExt(call.getArgOperand(0), call.getType());
    });
}

void placeSubGroup(Function &tile, const ItemSpace &space) {
  for (CallInst *call : instructionsOf<CallInst>(tile)) {
    if (markerOf(call) != Marker::SubGroup) continue;
    IRBuilder<> builder(call);
    replaceAndErase(*call, builder.CreateLShr(space.linearId(builder, tile), Log2_32(space.lanes)));
  }
}

} // namespace weftc
