#include "compiler/simd/merge_accesses.h"

#include "compiler/common/ir.h"
#include "compiler/common/optimizer.h"
#include "compiler/simd/memory_access.h"
#include "compiler/simd/normalize.h"
#include "compiler/simd/strides.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include <map>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace weftc {
namespace {

constexpr unsigned maxUnrolledInstructions = 600;

/// Rows are taken to be long, so that little is left over after the unrolled loop.
constexpr unsigned remainderRarity = 32;

/// In accesses. It keeps the search for conflicts linear.
constexpr unsigned maxDistance = 128;

/// Longer records save few more address computations, and need more shuffles for each element.
unsigned recordLength(int64_t elementBytes) { return elementBytes < 4 ? 16 : 32 / elementBytes; }

/// Tells which accesses are worth merging.
class Lanes {
public:
  Lanes(Function &function, ArrayRef<Divergence::Seed> ids)
      : divergence(function, ids), strides_(divergence, 16, ids.front().first) {}

  bool areApart(const MemoryAccess &access) const {
    if (!access.pointer || access.pointer->getType()->getPointerAddressSpace() == PrivateSpace) return false;
    Type *type = getLoadStoreType(access.instruction);
    if (type->isIntegerTy(1) || !(type->isIntegerTy() || type->isFloatingPointTy())) return false;
    std::optional<Stride> stride = strides_[access.pointer];
    return isPowerOf2_64(access.bytes) && access.bytes <= 8 && (!stride || std::abs(stride->step) > access.bytes);
  }

  const Divergence divergence;

private:
  Strides strides_;
};

/// How far the address moves in each round of the loop, if that is a constant.
std::optional<int64_t> stepIn(const Loop &loop, AddressSum address) {
  address.terms[address.start] = 1;
  int64_t step = 0;
  for (auto [value, factor] : address.terms) {
    if (loop.isLoopInvariant(value)) continue;
    auto *phi = dyn_cast<PHINode>(value);
    if (!phi || phi->getParent() != loop.getHeader()) return std::nullopt;
    Value *next = phi->getIncomingValueForBlock(loop.getLoopLatch());
    const APInt *increment = nullptr;
    if (!match(next, m_CombineOr(m_AddLike(m_Specific(phi), m_APInt(increment)),
                                 m_PtrAdd(m_Specific(phi), m_APInt(increment)))))
      return std::nullopt;
    step += static_cast<int32_t>(increment->getSExtValue()) * factor;
  }
  return step;
}

void requestUnrolling(Loop &loop, unsigned count) {
  LLVMContext &context = loop.getHeader()->getContext();
  auto property = [&](StringRef name, Metadata *value) {
    return MDNode::get(context, {MDString::get(context, name), value});
  };
  auto number = [&](unsigned value) {
    return ConstantAsMetadata::get(ConstantInt::get(Type::getInt32Ty(context), value));
  };
  loop.setLoopID(makePostTransformationMetadata(
      context, nullptr, {},
      {property("llvm.loop.unroll.count", number(count)),
       property("llvm.loop.unroll.followup_unrolled", property(fewerRoundsProperty, number(count))),
       property("llvm.loop.unroll.followup_remainder", property(fewerRoundsProperty, number(remainderRarity)))}));
}

/// `run` is in the order of addresses, and points into `block`. Loads meet at the first, and stores at the last.
bool mergeRun(ArrayRef<MemoryAccess *> run) {
  auto [first, last] = std::ranges::minmax(run);
  bool loads = isa<LoadInst>(first->instruction);
  if (last - first > maxDistance) return false;
  for (const MemoryAccess *member : run)
    for (const MemoryAccess *other = loads ? first : member + 1; other < (loads ? member : last); other++)
      if (other->instruction && member->conflictsWith(*other)) return false;

  MemoryAccess &place = loads ? *first : *last;
  IRBuilder<> builder(place.instruction);
  auto *type = FixedVectorType::get(getLoadStoreType(place.instruction), run.size());
  Value *start =
      builder.CreatePtrAdd(place.pointer, builder.getInt64(run[0]->address.constant - place.address.constant));
  Align align = commonAlignment(getLoadStoreAlignment(run[0]->instruction), place.bytes);
  Value *record = loads ? builder.CreateAlignedLoad(type, start, align) : static_cast<Value *>(PoisonValue::get(type));
  for (auto [part, member] : enumerate(run)) {
    Instruction &old = *member->instruction;
    if (loads)
      old.replaceAllUsesWith(builder.CreateBitCast(builder.CreateExtractElement(record, part), old.getType()));
    else
      record =
          builder.CreateInsertElement(record, builder.CreateBitCast(old.getOperand(0), type->getElementType()), part);
  }
  MemoryAccess merged(*cast<Instruction>(loads ? record : builder.CreateAlignedStore(record, start, align)));
  merged.address = run[0]->address;
  merged.family = run[0]->family;
  for (MemoryAccess *member : run) member->instruction = nullptr;
  place = merged;
  return true;
}

bool mergeBlock(BasicBlock &block, const Lanes &lanes) {
  std::vector<MemoryAccess> accesses;
  for (Instruction &instruction : block)
    if (instruction.mayReadOrWriteMemory()) accesses.emplace_back(instruction);
  using Kind = std::tuple<MemoryAccess::Family, unsigned, int64_t>;
  MapVector<Kind, SmallVector<MemoryAccess *>, std::map<Kind, unsigned>> kinds;
  for (MemoryAccess &access : accesses)
    if (lanes.areApart(access))
      kinds[{access.family, access.instruction->getOpcode(), access.bytes}].push_back(&access);

  // Until the end, since addresses may be sums of what was loaded.
  SmallVector<Instruction *> replaced;
  for (SmallVector<MemoryAccess *> &kind : make_second_range(kinds)) {
    std::ranges::sort(kind, {}, [](MemoryAccess *access) { return std::pair(access->address.constant, access); });
    int64_t bytes = kind[0]->bytes;
    for (ArrayRef<MemoryAccess *> rest = kind; !rest.empty();) {
      size_t length = 1;
      while (length < std::min<size_t>(rest.size(), recordLength(bytes)) &&
             rest[length]->address.constant == rest[length - 1]->address.constant + bytes)
        length++;
      auto old = map_to_vector(rest.take_front(length), [](const MemoryAccess *access) { return access->instruction; });
      if (length > 1 && mergeRun(rest.take_front(length))) append_range(replaced, old);
      rest = rest.drop_front(length);
    }
  }
  for (Instruction *old : replaced) old->eraseFromParent();
  return !replaced.empty();
}

} // namespace

void unrollRowWalks(Function &function, ArrayRef<Divergence::Seed> ids, Optimizer &optimizer) {
  Lanes lanes(function, ids);
  const BlockOrder &order = lanes.divergence.order();
  bool found = false;
  for (Loop *loop : order.loops().getLoopsInPreorder()) {
    if (loop->getNumBlocks() > 1 || lanes.divergence.splits(order.tailOf(loop))) continue;
    unsigned count = 0;
    for (Instruction &instruction : *loop->getHeader())
      if (MemoryAccess access(instruction); lanes.areApart(access) && stepIn(*loop, access.address) == access.bytes)
        count = std::max(count, recordLength(access.bytes));
    while (count * loop->getHeader()->size() > maxUnrolledInstructions) count /= 2;
    if (count < 2) continue;
    requestUnrolling(*loop, count);
    found = true;
  }
  if (!found) return;
  optimizer.run(function,
                "loop-unroll<O2;no-partial;no-runtime;no-peeling;no-upperbound;full-unroll-max=0>,simplifycfg");
  normalizeControlFlow(function, optimizer);
}

bool mergeAccesses(Function &function, ArrayRef<Divergence::Seed> ids) {
  Lanes lanes(function, ids);
  bool merged = false;
  for (BasicBlock &block : function) merged |= mergeBlock(block, lanes);
  return merged;
}

} // namespace weftc
