#include "compiler/simd/widen_memory.h"

#include "compiler/simd/markers.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/MDBuilder.h>

using namespace llvm;

namespace weftc {
namespace {

/// Dense accesses move the gaps between records too. Beyond these sizes, in elements, single lanes are cheaper.
constexpr unsigned maxPitch = 16, maxPitchPerElement = 4;

/// The largest record: long16.
constexpr unsigned scrapBytes = 128;

} // namespace

/// Each lane accesses a record of `count` elements.
struct MemoryWidener::Access {
  Instruction &instruction;
  Dependence dependence;
  Type *element;
  unsigned count;
  int64_t elementBytes;
  Align align;
  Value *address;
  // If the address has a stride:
  Value *base = nullptr;
  int64_t step = 0;
  Value *holds = nullptr;

  bool isStore() const { return isa<StoreInst>(instruction); }
  /// Elements from one lane's record to the next.
  unsigned pitch() const { return std::abs(step) / elementBytes; }
  /// Where a lane's element lies, counted from the lowest address of the vector.
  unsigned position(unsigned lane, unsigned part, unsigned lanes) const {
    return (step < 0 ? lanes - 1 - lane : lane) * pitch() + part;
  }
};

MemoryWidener::Access MemoryWidener::describe(Instruction &instruction, Type *type, Dependence dependence) const {
  Type *element = type->getScalarType();
  const DataLayout &layout = instruction.getDataLayout();
  if (type->isAggregateType() || !layout.typeSizeEqualsStoreSize(element) || layout.getTypeStoreSize(type) > scrapBytes)
    throw CannotWiden("it loads or stores a value of an irregular type");
  int64_t bytes = layout.getTypeStoreSize(element);
  Access access{instruction,
                dependence,
                element,
                static_cast<unsigned>(partTypes(type).size()),
                bytes,
                commonAlignment(getLoadStoreAlignment(&instruction), bytes),
                getLoadStorePointerOperand(&instruction)};
  if (markerOf(access.address) == Marker::Strided) {
    auto *marker = cast<CallInst>(access.address);
    access.address = marker->getArgOperand(0);
    access.base = marker->getArgOperand(1);
    access.step = cast<ConstantInt>(marker->getArgOperand(2))->getSExtValue();
    access.holds = marker->getArgOperand(3);
  }
  return access;
}

void MemoryWidener::widen(LoadInst &load) {
  Access access = describe(load, load.getType(), values_.dependence(&load));
  if (!(access.dependence & OnX)) {
    for (Instance instance : values_.instances(access.dependence))
      values_.define(&load, loadScalars(access, values_.get(access.address, instance), instance));
    return;
  }
  auto dense = [&](Instance instance) { return loadDense(access, instance); };
  auto general = [&](Instance instance) { return loadGeneral(access, instance); };
  for (const Parts &parts : choose(access, dense, general)) values_.define(&load, parts);
}

void MemoryWidener::widen(StoreInst &store) {
  Access access = describe(store, store.getValueOperand()->getType(), values_.dependence(&store));
  if (!(values_.dependence(store.getPointerOperand()) & OnX)) {
    for (Instance instance : values_.instances(access.dependence)) storeScalars(access, instance);
    return;
  }
  auto dense = [&](Instance instance) { return storeDense(access, instance), Parts(); };
  auto general = [&](Instance instance) { return storeGeneral(access, instance), Parts(); };
  choose(access, dense, general);
}

/// Whether the records of a vector's lanes lie close enough together to be moved as whole vectors.
bool MemoryWidener::isDense(const Access &access) const {
  if (!access.base || access.step % access.elementBytes != 0) return false;
  if (std::abs(access.step) > access.elementBytes * std::min({maxPitch, maxPitchPerElement * access.count,
                                                              values_.tile.lanes + access.count - 1}))
    return false;
  if (!access.isStore()) return access.pitch() >= access.count || access.pitch() <= 1;
  return access.pitch() == access.count || (access.pitch() > access.count && canMaskDense(access));
}

bool MemoryWidener::canMaskDense(const Access &access) const {
  Type *type = values_.vectorType(access.element);
  unsigned space = getLoadStoreAddressSpace(&access.instruction);
  if (access.isStore()) return target_.isLegalMaskedStore(type, access.align, space);
  return access.step == 0 || target_.isLegalMaskedLoad(type, access.align, space);
}

/// Emits the dense form, the general form, or both behind a test.
SmallVector<Parts, 1> MemoryWidener::choose(const Access &access, Emit dense, Emit general) {
  SmallVector<Instance> instances = values_.instances(access.dependence);
  if (!isDense(access)) return map_to_vector<1>(instances, general);

  Value *condition = builder_.getTrue();
  for (Instance instance : values_.instances(values_.dependence(access.holds)))
    condition = builder_.CreateAnd(values_.get(access.holds, instance), condition);
  if (!canMaskDense(access))
    for (Instance instance : instances) {
      Value *active = values_.active(instance, access.dependence);
      if (!isAllTrue(active)) condition = builder_.CreateAnd(builder_.CreateAndReduce(active), condition);
    }
  if (isAllTrue(condition)) return map_to_vector<1>(instances, dense);

  BasicBlock *join = values_.newBlock(), *rare = values_.newBlock(), *usual = values_.newBlock();
  builder_.CreateCondBr(builder_.CreateFreeze(condition), usual, rare,
                        MDBuilder(builder_.getContext()).createBranchWeights(31, 1));
  auto emitIn = [&](BasicBlock *block, Emit emit) {
    builder_.SetInsertPoint(block);
    SmallVector<Parts, 1> results = map_to_vector<1>(instances, emit);
    builder_.CreateBr(join);
    return results;
  };
  SmallVector<Parts, 1> results = emitIn(usual, dense), others = emitIn(rare, general);
  builder_.SetInsertPoint(join);
  for (auto [parts, otherParts] : zip(results, others))
    for (auto [part, other] : zip(parts, otherParts)) {
      PHINode *phi = builder_.CreatePHI(part->getType(), 2);
      phi->addIncoming(part, usual);
      phi->addIncoming(other, rare);
      part = phi;
    }
  return results;
}

Parts MemoryWidener::loadScalars(const Access &access, Value *address, Instance instance) {
  address = orScrap(values_.active(instance, access.dependence & OnY ? OnY : Uniform), address);
  return map_to_vector<4>(seq(access.count), [&](unsigned part) -> Value * {
    Value *place = part ? builder_.CreateConstGEP1_64(access.element, address, part) : address;
    LoadInst *load = builder_.CreateAlignedLoad(access.element, place, access.align, access.instruction.isVolatile());
    if (access.dependence == Uniform && access.count == 1) load->copyMetadata(access.instruction);
    return load;
  });
}

Parts MemoryWidener::loadDense(const Access &access, Instance instance) {
  unsigned lanes = values_.tile.lanes, pitch = access.pitch();
  Value *start = denseStart(access, instance);
  if (pitch == 0)
    return map_to_vector<4>(loadScalars(access, start, instance),
                            [&](Value *part) { return builder_.CreateVectorSplat(lanes, part); });

  Value *mask = denseMask(access, instance);
  auto loadAt = [&](unsigned first, Value *wanted) -> Value * {
    Value *place = builder_.CreateConstGEP1_64(access.element, start, first);
    Type *type = values_.vectorType(access.element);
    if (isAllTrue(wanted)) return builder_.CreateAlignedLoad(type, place, access.align);
    return builder_.CreateMaskedLoad(type, place, access.align, wanted);
  };
  if (pitch == 1) {
    auto ordered = [&](Value *vector) { return access.step < 0 ? builder_.CreateVectorReverse(vector) : vector; };
    return map_to_vector<4>(seq(access.count), [&](unsigned part) { return ordered(loadAt(part, ordered(mask))); });
  }

  // The gap after the last record may lie outside the buffer, so the last vector is moved back by that much.
  unsigned lastVector = (pitch - 1) * lanes, gap = pitch - access.count;
  SmallVector<Value *> vectors;
  for (unsigned first = 0; first <= lastVector; first += lanes) {
    unsigned from = first == lastVector ? first - gap : first;
    SmallVector<int> owners;
    for (unsigned position = from; position < from + lanes; position++) {
      unsigned lane = access.step < 0 ? lanes - 1 - position / pitch : position / pitch;
      owners.push_back(position % pitch < access.count || isAllTrue(mask) ? lane : lanes);
    }
    Value *wanted = builder_.CreateShuffleVector(mask, Constant::getNullValue(mask->getType()), owners);
    vectors.push_back(loadAt(from, wanted));
  }
  Value *all = concatenateVectors(builder_, vectors);
  return map_to_vector<4>(seq(access.count), [&](unsigned part) {
    return builder_.CreateShuffleVector(all, map_to_vector(seq(lanes), [&](unsigned lane) -> int {
                                          unsigned position = access.position(lane, part, lanes);
                                          return position >= lastVector ? position + gap : position;
                                        }));
  });
}

Parts MemoryWidener::loadGeneral(const Access &access, Instance instance) {
  Value *addresses = laneAddresses(access, instance), *mask = values_.active(instance, access.dependence);
  FixedVectorType *type = values_.vectorType(access.element);
  if (access.count == 1 && target_.isLegalMaskedGather(type, access.align))
    return {builder_.CreateMaskedGather(type, addresses, access.align, mask)};

  addresses = orScrap(mask, addresses);
  unsigned lanes = values_.tile.lanes;
  Value *all = concatenateVectors(builder_, map_to_vector(seq(lanes), [&](unsigned lane) -> Value * {
                                    return builder_.CreateAlignedLoad(
                                        FixedVectorType::get(access.element, access.count),
                                        builder_.CreateExtractElement(addresses, lane), access.align);
                                  }));
  return map_to_vector<4>(seq(access.count), [&](unsigned part) {
    return builder_.CreateShuffleVector(all, createStrideMask(part, access.count, lanes));
  });
}

/// Work-items that store to one address race, so the value of any active one will do.
void MemoryWidener::storeScalars(const Access &access, Instance instance) {
  Value *active = values_.active(instance, access.dependence), *lane = nullptr;
  if (access.dependence & OnX) {
    Value *bits = values_.bits(active);
    lane = builder_.CreateAnd(builder_.CreateBinaryIntrinsic(Intrinsic::cttz, bits, builder_.getFalse()),
                              values_.tile.lanes - 1);
    active = values_.instances(access.dependence).size() == 1 ? builder_.getTrue() : builder_.CreateIsNotNull(bits);
  }
  Value *address = orScrap(active, values_.get(access.address, instance));
  for (unsigned part = 0; part < access.count; part++) {
    Value *value = values_.get(access.instruction.getOperand(0), instance, part);
    if (value->getType()->isVectorTy()) value = builder_.CreateExtractElement(value, lane);
    builder_.CreateAlignedStore(value, builder_.CreateConstGEP1_64(access.element, address, part), access.align,
                                access.instruction.isVolatile());
  }
}

void MemoryWidener::storeDense(const Access &access, Instance instance) {
  unsigned lanes = values_.tile.lanes;
  SmallVector<int> sources(lanes * access.pitch(), PoisonMaskElem), owners(sources.size(), lanes);
  for (unsigned lane = 0; lane < lanes; lane++)
    for (unsigned part = 0; part < access.count; part++) {
      sources[access.position(lane, part, lanes)] = part * lanes + lane;
      owners[access.position(lane, part, lanes)] = lane;
    }
  Value *all = storedRecords(access, instance), *start = denseStart(access, instance),
        *mask = denseMask(access, instance);
  for (unsigned first = 0; first < sources.size(); first += lanes) {
    Value *vector = builder_.CreateShuffleVector(all, ArrayRef(sources).slice(first, lanes));
    Value *wanted = builder_.CreateShuffleVector(mask, Constant::getNullValue(mask->getType()),
                                                 ArrayRef(owners).slice(first, lanes));
    Value *place = builder_.CreateConstGEP1_64(access.element, start, first);
    if (isAllTrue(wanted))
      builder_.CreateAlignedStore(vector, place, access.align);
    else
      builder_.CreateMaskedStore(vector, place, access.align, wanted);
  }
}

void MemoryWidener::storeGeneral(const Access &access, Instance instance) {
  Value *addresses = laneAddresses(access, instance), *mask = values_.active(instance, access.dependence);
  Value *all = storedRecords(access, instance);
  if (access.count == 1 && target_.isLegalMaskedScatter(all->getType(), access.align)) {
    builder_.CreateMaskedScatter(all, addresses, access.align, mask);
    return;
  }
  addresses = orScrap(mask, addresses);
  unsigned lanes = values_.tile.lanes;
  for (unsigned lane = 0; lane < lanes; lane++) {
    Value *record = builder_.CreateShuffleVector(all, createStrideMask(lane, lanes, access.count));
    builder_.CreateAlignedStore(record, builder_.CreateExtractElement(addresses, lane), access.align);
  }
}

/// The lowest address of the instance's records.
Value *MemoryWidener::denseStart(const Access &access, Instance instance) {
  int64_t lane = (instance.column + 1) * values_.tile.lanes - (access.step < 0 ? 1 : values_.tile.lanes);
  return builder_.CreatePtrAdd(values_.get(access.base, instance), builder_.getInt64(lane * access.step));
}

/// Where the target cannot mask the dense form, `choose` has made sure that all lanes are active.
Value *MemoryWidener::denseMask(const Access &access, Instance instance) {
  if (canMaskDense(access)) return values_.active(instance, access.dependence);
  return Constant::getAllOnesValue(values_.vectorType(builder_.getInt1Ty()));
}

Value *MemoryWidener::laneAddresses(const Access &access, Instance instance) {
  if (!access.base || !isAllTrue(access.holds)) return values_.vector(access.address, instance);
  Value *first = builder_.CreatePtrAdd(values_.get(access.base, instance),
                                       builder_.getInt64(access.step * instance.column * values_.tile.lanes));
  return builder_.CreatePtrAdd(first, values_.sequence(builder_.getInt64Ty(), 0, access.step));
}

/// Points idle lanes at memory that does not matter, which is cheaper than branching around them.
Value *MemoryWidener::orScrap(Value *active, Value *address) {
  if (isAllTrue(active)) return address;
  if (!scrap_) scrap_ = values_.temporary(ArrayType::get(builder_.getInt64Ty(), scrapBytes / 8));
  Value *scrap = builder_.CreateAddrSpaceCast(scrap_, address->getType()->getScalarType());
  if (address->getType()->isVectorTy()) scrap = builder_.CreateVectorSplat(values_.tile.lanes, scrap);
  return builder_.CreateSelect(active, address, scrap);
}

/// The vectors of the stored value's parts, one after the other.
Value *MemoryWidener::storedRecords(const Access &access, Instance instance) {
  auto parts = map_to_vector(seq(access.count), [&](unsigned part) {
    return values_.vector(access.instruction.getOperand(0), instance, part);
  });
  return parts.size() == 1 ? parts[0] : concatenateVectors(builder_, parts);
}

} // namespace weftc
