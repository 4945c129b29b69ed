#include "compiler/cpu/plan/paired_rows.h"

#include "compiler/common/ir.h"
#include "compiler/common/optimizer.h"
#include "compiler/cpu/plan/cost_model.h"
#include "compiler/cpu/plan/strategy.h"
#include "compiler/simd/lane_patterns.h"
#include "compiler/simd/markers.h"
#include "compiler/simd/memory_access.h"
#include "compiler/simd/parts.h"
#include "compiler/simd/strides.h"
#include "compiler/simd/vector_cover.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace weftc {
namespace {

/// Makes the region take its position in a group that is twice as wide as `width`.
void changeCoordinates(Function &region, unsigned width, unsigned height) {
  Argument *x = region.getArg(IdParameter), *y = region.getArg(IdParameter + 1);
  auto startOfRow =
      m_CombineOr(m_Mul(m_Specific(y), m_SpecificInt(width)), m_Shl(m_Specific(y), m_SpecificInt(Log2_32(width))));
  SmallVector<User *> linearIds;
  copy_if(x->users(), std::back_inserter(linearIds), [&](User *user) {
    return match(user, m_CombineOr(m_c_Add(startOfRow, m_Specific(x)), m_c_DisjointOr(startOfRow, m_Specific(x))));
  });
  SmallVector<Use *> usesOfX(make_pointer_range(x->uses())), usesOfY(make_pointer_range(y->uses()));

  IRBuilder<> builder(&*region.front().getFirstNonPHIOrDbgOrAlloca());
  Value *upperRow = builder.CreateShl(y, 1, "", true, true), *column = builder.CreateAnd(x, width - 1);
  Value *row = builder.CreateAdd(upperRow, builder.CreateLShr(x, Log2_32(width)), "", true, true);
  for (Use *use : usesOfX) use->set(column);
  for (Use *use : usesOfY) use->set(row);
  // The linear id is the same in both groups. In this form it has a stride.
  Value *linear = builder.CreateAdd(builder.CreateShl(upperRow, Log2_32(width), "", true, true), x, "", true, true);
  for (User *id : linearIds) id->replaceAllUsesWith(linear);

  for (auto [id, extent] : {std::pair(x, 2 * width), {y, height / 2}})
    id->addAttr(Attribute::get(id->getContext(), Attribute::Range, ConstantRange(APInt(32, 0), APInt(32, extent))));
}

/// Stride analysis makes nothing of the new coordinates, or guesses wrongly. So this asks how the accesses will really
/// be widened, on a copy that is a tile.
void measureAccesses(Function &paired, unsigned lanes) {
  ValueToValueMapTy copies;
  Function &tile = *CloneFunction(&paired, copies);
  scope_exit discard([&] { tile.eraseFromParent(); });
  IRBuilder<> builder(&tile.front().front());
  tile.getArg(IdParameter)->replaceAllUsesWith(createMarker(builder, Marker::Lane));
  Divergence divergence(tile);
  Strides strides(divergence, lanes);
  LanePatterns patterns(divergence, lanes, tile.getDataLayout());
  for (Instruction &access : instructions(paired)) {
    if (!isa<LoadInst, StoreInst>(access)) continue;
    auto &copy = *cast<Instruction>(copies[&access]);
    if (std::optional<Stride> stride = strides[getLoadStorePointerOperand(&copy)]; stride && !stride->conditional)
      continue;
    unsigned vectors = 0;
    if (std::optional<LanePattern> pattern = hasRegularType(access) ? patterns.ofAccess(copy) : std::nullopt) {
      Type *type = getLoadStoreType(&access);
      const int64_t bytes = paired.getDataLayout().getTypeStoreSize(type->getScalarType());
      for (int64_t &offset : pattern->offsets) offset /= bytes;
      const VectorCover cover(pattern->offsets, partTypes(type).size(), false);
      if (isa<LoadInst>(access) || !cover.isShared()) vectors = cover.starts().size();
    }
    CostModel::setVectorsOfMemory(access, vectors);
  }
}

} // namespace

Function *pairRows(Function &region, const ItemSpace &space, Optimizer &optimizer) {
  const unsigned width = space.knownExtent(0), height = space.knownExtent(1);
  if (space.folded || width != space.lanes || 2 * width > space.maxLanes || height % 2 != 0 ||
      space.knownExtent(2) != 1)
    return nullptr;
  ValueToValueMapTy unused;
  Function &paired = *CloneFunction(&region, unused);
  Argument *z = paired.getArg(IdParameter + 2);
  z->replaceAllUsesWith(Constant::getNullValue(z->getType()));
  optimizer.run(paired, "instsimplify");
  changeCoordinates(paired, width, height);
  optimizer.run(paired, "adce");
  mergeNeighbours(paired, optimizer);
  measureAccesses(paired, 2 * width);
  return &paired;
}

} // namespace weftc
