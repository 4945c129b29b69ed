#include "compiler/cpu/plan/lanes.h"

#include "compiler/common/builtin_library.h"
#include "compiler/common/ir.h"
#include "compiler/cpu/regions/barrier_regions.h"

using namespace llvm;

namespace weftc {
namespace {

/// Splitting `uint16` makes 16 times the code and the live values. Beyond this many operations that outweighs the gain
/// from running the scalar parts on vectors too.
constexpr uint64_t maxSplitOperations = 2000;

/// The arithmetic of a function and all that it calls.
struct Arithmetic {
  uint64_t operations = 0, elements = 0;
  uint64_t filledLanes = 0; ///< A 64-bit element of a vector fills two.
};

Arithmetic countArithmetic(Function &function, DenseMap<Function *, Arithmetic> &known) {
  if (auto found = known.find(&function); found != known.end()) return found->second;
  Arithmetic total;
  for (Instruction &instruction : instructions(function)) {
    auto *call = dyn_cast<CallInst>(&instruction);
    Function *callee = call ? call->getCalledFunction() : nullptr;
    Arithmetic own;
    if (callee && !callee->isDeclaration() && !isBuiltin(callee->getName()))
      own = countArithmetic(*callee, known);
    else if (auto *vector = dyn_cast<FixedVectorType>(instruction.getType());
             isa<BinaryOperator>(instruction) || (call && !call->getType()->isVoidTy()))
      own = {1, vector ? vector->getNumElements() : 1,
             vector ? vector->getNumElements() * std::max(vector->getScalarSizeInBits() / 32, 1U) : 1};
    total = {SaturatingAdd(total.operations, own.operations), SaturatingAdd(total.elements, own.elements),
             SaturatingAdd(total.filledLanes, own.filledLanes)};
  }
  return known[&function] = total;
}

} // namespace

bool favorsOwnVectors(Function &kernel, unsigned lanes) {
  DenseMap<Function *, Arithmetic> known;
  auto [operations, elements, filledLanes] = countArithmetic(kernel, known);
  return elements > maxSplitOperations && filledLanes / operations >= std::max(lanes / 2, 3U);
}

bool hintsFullVectors(const Function &kernel, unsigned lanes) {
  const MDNode *hint = kernel.getMetadata("vec_type_hint");
  return hint && cast<ValueAsMetadata>(hint->getOperand(0))->getType()->getPrimitiveSizeInBits() >= lanes * 32ULL;
}

ItemSpace chooseItemSpace(const weft::Specialization &specialization, unsigned lanes, bool usesSubGroups) {
  const auto &[x, y, z] = specialization.localSize;
  if (usesSubGroups && lanes > 1) return {specialization, x == 0 || x % lanes != 0, lanes, true};
  // At half the width, rows of whole vectors beat full vectors that need gathers.
  ItemSpace space{specialization, x != 0 && x * 2 < lanes && y * z > 1, lanes};
  if (space.isSizeKnown()) space.lanes = std::min<unsigned>(lanes, PowerOf2Ceil(space.knownExtent(0)));
  return space;
}

std::optional<ItemSpace> mergedItemSpace(Function &kernel, weft::Specialization specialization, unsigned lanes) {
  auto [x, y, z] = std::exchange(specialization.localSize, {});
  auto isLocal = [](const Value *value) {
    return value->getType()->isPointerTy() && value->getType()->getPointerAddressSpace() == LocalSpace;
  };
  if (!specialization.manyTinyGroups || !specialization.smallIds || x >= lanes || y * z != 1 ||
      !callsTo(kernel, barrierPrimitive).empty() || any_of(make_pointer_range(kernel.args()), isLocal) ||
      any_of(reachableFrom(kernel), isLocal))
    return std::nullopt;
  return ItemSpace{.specialization = specialization, .lanes = lanes, .mergedWidth = x};
}

} // namespace weftc
