#include "compiler/simd/widen_memory.h"

#include "compiler/common/buffer_facts.h"
#include "compiler/common/ir.h"
#include "compiler/simd/markers.h"
#include "compiler/simd/memory_access.h"
#include "compiler/simd/record_shuffles.h"
#include "compiler/simd/run_gather.h"
#include "compiler/simd/vector_cover.h"
#include "compiler/simd/word_gather.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/KnownBits.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace weftc {
namespace {

/// Dense accesses move the gaps between records too. Beyond this many vectors, single lanes are cheaper.
unsigned maxDenseVectors(unsigned count) { return std::max(4U, 2 * count); }

Value *concatenate(IRBuilderBase &builder, ArrayRef<Value *> vectors) {
  return vectors.size() == 1 ? vectors[0] : concatenateVectors(builder, vectors);
}

/// Rounds that are a power of two apart share a cache set, so more of them would push each other out.
constexpr int64_t prefetchedRounds = 4;

/// Each gather that tries a window or two runs costs a test and a second version, and so compile time.
constexpr unsigned maxShortcuts = 48;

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
  // If the lanes are at fixed distances:
  Value *base = nullptr;
  SmallVector<int64_t, 16> offsets{}; ///< In bytes, for each lane of a row.
  Value *holds = nullptr;
  SmallVector<VectorCover, 1> covers{}; ///< For each column, if the offsets are whole elements.

  bool isStore() const { return isa<StoreInst>(instruction); }
  bool isBroadcast() const { return all_equal(offsets); }
  bool hasFixedOffsets() const { return base && isAllTrue(holds); }
};

MemoryWidener::Access MemoryWidener::describe(Instruction &instruction, Type *type, Dependence dependence) const {
  Type *element = type->getScalarType();
  const DataLayout &layout = instruction.getDataLayout();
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
    access.holds = marker->getArgOperand(3);
    auto *spread = cast<Constant>(marker->getArgOperand(2));
    for (unsigned lane = 0; lane < values_.tile.span(); lane++)
      access.offsets.push_back(spread->getType()->isVectorTy()
                                   ? cast<ConstantInt>(spread->getAggregateElement(lane))->getSExtValue()
                                   : cast<ConstantInt>(spread)->getSExtValue() * lane);
    if (any_of(access.offsets, [&](int64_t offset) { return offset % bytes != 0; })) return access;
    auto elements = map_to_vector(access.offsets, [&](int64_t offset) { return offset / bytes; });
    for (unsigned first = 0; first < elements.size(); first += values_.tile.lanes)
      access.covers.emplace_back(ArrayRef(elements).slice(first, values_.tile.lanes), access.count, !access.isStore());
    // Stores that interleave then blend into the same vectors. A load that overlaps a recent store in part stalls.
    Value *index = nullptr;
    if (access.isStore() && match(access.base, m_PtrAdd(m_Value(), m_SExt(m_Value(index)))))
      for (VectorCover &cover : access.covers)
        cover.align(static_cast<int64_t>(computeKnownBits(index, layout).One.getZExtValue()) / bytes);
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
  if (load.getMetadata(leapsMetadata) && isDense(access)) prefetch(access);
  auto dense = [&] { return forEach(access, [&](Instance instance) { return loadDense(access, instance); }); };
  auto general = [&] { return loadScattered(access); };
  for (const Parts &parts : choose(access, dense, general)) values_.define(&load, parts);
}

void MemoryWidener::widen(StoreInst &store) {
  Access access = describe(store, store.getValueOperand()->getType(), values_.dependence(&store));
  if (!(values_.dependence(store.getPointerOperand()) & OnX)) {
    for (Instance instance : values_.instances(access.dependence)) storeScalars(access, instance);
    return;
  }
  auto dense = [&] {
    return forEach(access, [&](Instance instance) { return storeDense(access, instance), Parts(); });
  };
  auto general = [&] {
    return forEach(access, [&](Instance instance) { return storeGeneral(access, instance), Parts(); });
  };
  choose(access, dense, general);
}

/// Whether the records of a vector's lanes lie close enough together to be moved as whole vectors.
bool MemoryWidener::isDense(const Access &access) const {
  unsigned lanes = values_.tile.lanes;
  return !access.covers.empty() && all_of(access.covers, [&](const VectorCover &cover) {
    unsigned vectors = cover.starts().size();
    if (vectors > maxDenseVectors(access.count) || 2 * vectors > lanes * access.count) return false;
    return !access.isStore() || (!cover.isShared() && (vectors == access.count || canMaskDense(access)));
  });
}

bool MemoryWidener::canMaskDense(const Access &access) const {
  Type *type = values_.vectorType(access.element);
  unsigned space = getLoadStoreAddressSpace(&access.instruction);
  // Emulation pays for each vector, so records take one test for all lanes instead.
  const bool isEmulated = values_.unit.masking == VectorUnit::Masking::Emulated && access.count == 1 &&
                          all_of(access.covers, [](const VectorCover &cover) { return cover.starts().size() == 1; });
  if (access.isStore()) return isEmulated || target_.isLegalMaskedStore(type, access.align, space);
  return access.isBroadcast() || (none_of(access.covers, std::mem_fn(&VectorCover::isShared)) &&
                                  (isEmulated || target_.isLegalMaskedLoad(type, access.align, space)));
}

/// Emits the dense form, the general form, or both behind a test.
MemoryWidener::Results MemoryWidener::choose(const Access &access, Emit dense, Emit general) {
  SmallVector<Instance> instances = values_.instances(access.dependence);
  if (!isDense(access)) {
    values_.remarks.push_back(
        {access.isStore() ? Hindrance::Scatter : Hindrance::Gather, access.instruction.getDebugLoc()});
    return general();
  }

  Value *condition = builder_.getTrue();
  for (Instance instance : values_.instances(values_.dependence(access.holds)))
    condition = builder_.CreateAnd(values_.get(access.holds, instance), condition);
  if (!canMaskDense(access))
    for (Instance instance : instances) {
      Value *active = values_.active(instance, access.dependence);
      if (!isAllTrue(active)) condition = builder_.CreateAnd(builder_.CreateAndReduce(active), condition);
    }
  return isAllTrue(condition) ? dense() : branch(condition, dense, general);
}

MemoryWidener::Results MemoryWidener::forEach(const Access &access, function_ref<Parts(Instance)> emit) const {
  return map_to_vector<1>(values_.instances(access.dependence), emit);
}

MemoryWidener::Results MemoryWidener::branch(ArrayRef<Value *> conditions, Emit usually, Emit otherwise) {
  BasicBlock *join = values_.newBlock(), *rare = values_.newBlock(), *usual = values_.newBlock();
  // The code generator makes a branch of each, which is cheaper than combining flags.
  Value *all = builder_.CreateAnd(map_to_vector(conditions, [&](Value *one) { return builder_.CreateFreeze(one); }));
  builder_.CreateCondBr(all, usual, rare, MDBuilder(builder_.getContext()).createBranchWeights(31, 1));
  auto emitIn = [&](BasicBlock *block, Emit emit) {
    builder_.SetInsertPoint(block);
    Results results = emit();
    builder_.CreateBr(join);
    return std::pair(results, builder_.GetInsertBlock());
  };
  auto [results, usualEnd] = emitIn(usual, usually);
  auto [others, rareEnd] = emitIn(rare, otherwise);
  builder_.SetInsertPoint(join);
  for (auto [parts, otherParts] : zip(results, others))
    for (auto [part, other] : zip(parts, otherParts)) {
      PHINode *phi = builder_.CreatePHI(part->getType(), 2);
      phi->addIncoming(part, usualEnd);
      phi->addIncoming(other, rareEnd);
      part = phi;
    }
  return results;
}

/// Expects each row's address to go on moving as it has since the last round.
void MemoryWidener::prefetch(const Access &access) {
  for (Instance row : values_.instances(access.dependence & OnY ? OnY : Uniform)) {
    Value *base = builder_.CreateFreeze(values_.get(access.base, row));
    AllocaInst *last = values_.temporary(builder_.getInt64Ty());
    Value *now = builder_.CreatePtrToInt(base, builder_.getInt64Ty());
    Value *leap = builder_.CreateSub(now, builder_.CreateFreeze(builder_.CreateLoad(now->getType(), last)));
    builder_.CreateStore(now, last);
    Value *ahead = builder_.CreatePtrAdd(base, builder_.CreateMul(leap, builder_.getInt64(prefetchedRounds)));
    for (int64_t offset = 0; offset <= access.offsets.back(); offset += cacheLineBytes)
      createPrefetch(builder_, builder_.CreatePtrAdd(ahead, builder_.getInt64(offset)));
  }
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
  unsigned lanes = values_.tile.lanes;
  const VectorCover &cover = access.covers[instance.column];
  if (access.isBroadcast())
    return map_to_vector<4>(loadScalars(access, elementAddress(access, instance, cover.starts()[0]), instance),
                            [&](Value *part) { return builder_.CreateVectorSplat(lanes, part); });

  Value *mask = denseMask(access, instance);
  if (interleaves(access, cover, mask)) {
    Value *records = builder_.CreateAlignedLoad(FixedVectorType::get(access.element, lanes * access.count),
                                                elementAddress(access, instance, cover.starts()[0]), access.align);
    return remember(records, map_to_vector<4>(seq(access.count), [&](unsigned part) {
                      return partOfRecords(builder_, records, part, access.count);
                    }));
  }
  Value *all = concatenate(builder_, map_to_vector(cover.starts(), [&](int64_t start) -> Value * {
                             Value *place = elementAddress(access, instance, start);
                             Type *type = values_.vectorType(access.element);
                             if (isAllTrue(mask) && cover.isEnclosed(start))
                               return builder_.CreateAlignedLoad(type, place, access.align);
                             return builder_.CreateMaskedLoad(type, place, access.align,
                                                              elementMask(access, mask, cover.contents(start)));
                           }));
  SmallVector<int> places = cover.places();
  Value *records = builder_.CreateShuffleVector(all, places);
  if (cover.starts().size() >= 4 && isPowerOf2_32(access.count))
    return remember(records, splitRecords(builder_, records, access.count, values_.unit.shufflesInBlocks));
  return remember(records, map_to_vector<4>(seq(access.count), [&](unsigned part) {
                    return builder_.CreateShuffleVector(all, map_to_vector(seq(lanes), [&](unsigned lane) {
                                                          return places[lane * access.count + part];
                                                        }));
                  }));
}

MemoryWidener::Results MemoryWidener::loadScattered(const Access &access) {
  auto general = [&] { return forEach(access, [&](Instance instance) { return loadGeneral(access, instance); }); };
  std::optional<WordGather> words = access.elementBytes <= 4
                                        ? WordGather::match(access.address, access.count * access.elementBytes, values_)
                                        : std::nullopt;
  auto through = [&](function_ref<Value *(Instance, unsigned word)> read) {
    return forEach(access, [&](Instance instance) {
      Value *word = nullptr;
      return map_to_vector<4>(seq(access.count), [&](unsigned part) {
        const unsigned offset = part * access.elementBytes;
        if (offset % 4 == 0) word = read(instance, offset / 4);
        Value *bits = builder_.CreateTrunc(builder_.CreateLShr(word, offset % 4 * 8),
                                           values_.vectorType(builder_.getIntNTy(access.elementBytes * 8)));
        return builder_.CreateBitCast(bits, values_.vectorType(access.element));
      });
    });
  };
  // There is no instruction that gathers anything smaller than a word.
  Type *wordVector = values_.vectorType(builder_.getInt32Ty());
  bool gathersWords = words && access.elementBytes < 4 && access.count * access.elementBytes <= 4 &&
                      target_.isLegalMaskedGather(wordVector, Align(4));
  auto scattered = [&] {
    return gathersWords ? through([&](Instance instance, unsigned) { return words->gather(instance); }) : general();
  };
  SmallVector<Instance> instances = values_.instances(access.dependence);
  std::optional<RunGather> runs =
      access.count == 1 ? RunGather::match(access.address, access.element, values_) : std::nullopt;
  if (!(runs || (words && words->mayFitWindow())) || shortcuts_ + instances.size() > maxShortcuts) return scattered();
  shortcuts_ += instances.size();
  if (runs) {
    auto fromRuns = [&] { return forEach(access, [&](Instance instance) { return Parts{runs->load(instance)}; }); };
    return branch(runs->test(instances), fromRuns, scattered);
  }
  auto fromWindow = [&](Instance instance, unsigned word) {
    // A mask is never empty in all instances.
    return words->loadFromWindow(instance, word, [&](Value *isActive, Value *window) {
      return instances.size() > 1 ? orScrap(isActive, window) : window;
    });
  };
  return branch(words->windowTests(instances), [&] { return through(fromWindow); }, scattered);
}

Parts MemoryWidener::loadGeneral(const Access &access, Instance instance) {
  Value *mask = values_.active(instance, access.dependence);
  FixedVectorType *type = values_.vectorType(access.element);
  if (favorsGather(access, mask) && target_.isLegalMaskedGather(type, access.align))
    return {builder_.CreateMaskedGather(type, addressVector(access, instance), access.align, mask)};
  auto records = map_to_vector(laneAddresses(access, instance, mask), [&](Value *address) -> Value * {
    return builder_.CreateAlignedLoad(FixedVectorType::get(access.element, access.count), address, access.align);
  });
  Value *all = concatenate(builder_, records);
  return remember(all, splitRecords(builder_, all, access.count, values_.unit.shufflesInBlocks));
}

Parts MemoryWidener::remember(Value *records, Parts parts) {
  if (parts.size() > 1) loadedRecords_[parts.front()] = {records, parts};
  return parts;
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
  const VectorCover &cover = access.covers[instance.column];
  Value *records = storedRecords(access, instance), *mask = denseMask(access, instance);
  if (interleaves(access, cover, mask))
    return void(
        builder_.CreateAlignedStore(records, elementAddress(access, instance, cover.starts()[0]), access.align));
  for (int64_t start : cover.starts()) {
    SmallVector<int> contents = cover.contents(start);
    Value *vector = builder_.CreateShuffleVector(records, contents), *wanted = elementMask(access, mask, contents);
    if (isAllTrue(wanted))
      builder_.CreateAlignedStore(vector, elementAddress(access, instance, start), access.align);
    else
      builder_.CreateMaskedStore(vector, elementAddress(access, instance, start), access.align, wanted);
  }
}

void MemoryWidener::storeGeneral(const Access &access, Instance instance) {
  Value *mask = values_.active(instance, access.dependence), *records = storedRecords(access, instance);
  if (favorsGather(access, mask) && target_.isLegalMaskedScatter(records->getType(), access.align))
    return void(builder_.CreateMaskedScatter(records, addressVector(access, instance), access.align, mask));
  for (auto [lane, address] : enumerate(laneAddresses(access, instance, mask))) {
    Value *record = builder_.CreateShuffleVector(records, createSequentialMask(lane * access.count, access.count, 0));
    builder_.CreateAlignedStore(record, address, access.align);
  }
}

/// Single accesses at constant offsets from one address beat the instructions that gather and scatter. Even a slow
/// instruction is good under a mask, and where a guess about the stride has failed, since it is less code.
bool MemoryWidener::favorsGather(const Access &access, Value *mask) const {
  if (access.count != 1 || !isAllTrue(mask)) return access.count == 1;
  return access.base ? !access.hasFixedOffsets() : !values_.unit.hasSlowGathers;
}

Value *MemoryWidener::elementAddress(const Access &access, Instance instance, int64_t index) {
  Value *base = values_.get(access.base, instance);
  return index ? builder_.CreateConstGEP1_64(access.element, base, index) : base;
}

/// Which elements of one vector of memory belong to active lanes.
Value *MemoryWidener::elementMask(const Access &access, Value *mask, ArrayRef<int> contents) {
  auto owners =
      map_to_vector(contents, [&](int index) -> int { return index < 0 ? values_.tile.lanes : index / access.count; });
  return builder_.CreateShuffleVector(mask, Constant::getNullValue(mask->getType()), owners);
}

/// Where the target cannot mask the dense form, `choose` has made sure that all lanes are active.
Value *MemoryWidener::denseMask(const Access &access, Instance instance) {
  if (canMaskDense(access)) return values_.active(instance, access.dependence);
  return Constant::getAllOnesValue(values_.vectorType(builder_.getInt1Ty()));
}

Value *MemoryWidener::addressVector(const Access &access, Instance instance) {
  if (!access.hasFixedOffsets()) return values_.vector(access.address, instance);
  auto offsets = ArrayRef(access.offsets).slice(instance.column * values_.tile.lanes, values_.tile.lanes);
  return builder_.CreatePtrAdd(values_.get(access.base, instance),
                               ConstantDataVector::get(builder_.getContext(), to_vector_of<uint64_t>(offsets)));
}

SmallVector<Value *> MemoryWidener::laneAddresses(const Access &access, Instance instance, Value *mask) {
  unsigned lanes = values_.tile.lanes;
  if (access.hasFixedOffsets() && isAllTrue(mask))
    return map_to_vector(ArrayRef(access.offsets).slice(instance.column * lanes, lanes), [&](int64_t offset) {
      return builder_.CreatePtrAdd(values_.get(access.base, instance), builder_.getInt64(offset));
    });
  if (isAllTrue(mask))
    if (SmallVector<Value *> drifting = driftingAddresses(access, instance); !drifting.empty()) return drifting;
  Value *addresses = orScrap(mask, addressVector(access, instance)), *indices = nullptr;
  auto *element = dyn_cast<GetElementPtrInst>(addresses);
  if (!element || element->getPointerOperandType()->isVectorTy() || element->getNumIndices() != 1 ||
      !match(element->getOperand(1), m_SExt(m_Value(indices))) || indices->getType()->getScalarSizeInBits() != 32)
    return takeApart(addresses);
  return map_to_vector(takeApart(indices), [&](Value *index) {
    return builder_.CreateGEP(element->getSourceElementType(), element->getPointerOperand(), index);
  });
}

/// If the lanes keep their distances throughout a loop, those are taken out of their vector only once, before it.
SmallVector<Value *> MemoryWidener::driftingAddresses(const Access &access, Instance instance) {
  auto *element = dyn_cast<GetElementPtrInst>(access.address);
  const Loop *loop = values_.divergence().order().loops().getLoopFor(access.instruction.getParent());
  Value *own = nullptr, *drift = nullptr;
  if (!loop || !element || element->getNumIndices() != 1 || values_.dependence(element->getPointerOperand()) & OnX ||
      !match(element->getOperand(1), m_SExt(m_Add(m_Value(own), m_Value(drift)))) || !own->getType()->isIntegerTy(32) ||
      values_.dependence(drift) & OnX || !loop->isLoopInvariant(own) || !isInSmallObject(element))
    return {};
  Value *indices = values_.vector(own, instance), *first = builder_.CreateExtractElement(indices, uint64_t{0});
  Type *type = element->getSourceElementType();
  Value *base = builder_.CreateGEP(type, values_.get(element->getPointerOperand(), instance),
                                   builder_.CreateAdd(first, values_.get(drift, instance)));
  return map_to_vector(seq(values_.tile.lanes), [&](unsigned lane) {
    return builder_.CreateGEP(type, base, builder_.CreateSub(builder_.CreateExtractElement(indices, lane), first));
  });
}

/// Through memory: a load for each lane is cheaper than a move out of a vector register.
SmallVector<Value *> MemoryWidener::takeApart(Value *vector) {
  Type *type = vector->getType()->getScalarType();
  if (!lanes_) lanes_ = values_.temporary(values_.vectorType(builder_.getInt64Ty()));
  builder_.CreateStore(vector, lanes_, true);
  return map_to_vector(seq(values_.tile.lanes), [&](unsigned lane) -> Value * {
    return builder_.CreateLoad(type, builder_.CreateConstGEP1_64(type, lanes_, lane), true);
  });
}

/// Points idle lanes at memory that does not matter, which is cheaper than branching around them.
Value *MemoryWidener::orScrap(Value *active, Value *address) {
  if (isAllTrue(active)) return address;
  if (!scrap_) scrap_ = values_.temporary(ArrayType::get(builder_.getInt64Ty(), maxRecordBytes / 8));
  Value *scrap = builder_.CreateAddrSpaceCast(scrap_, address->getType()->getScalarType());
  if (address->getType()->isVectorTy()) scrap = builder_.CreateVectorSplat(values_.tile.lanes, scrap);
  return builder_.CreateSelect(active, address, scrap);
}

Value *MemoryWidener::storedRecords(const Access &access, Instance instance) {
  auto parts = map_to_vector(seq(access.count), [&](unsigned part) {
    return values_.vector(access.instruction.getOperand(0), instance, part);
  });
  // A plain copy needs no transposition.
  if (auto [records, loaded] = loadedRecords_.lookup(parts.front()); records && equal(loaded, parts)) return records;
  if (suitsInterleaving(access))
    return builder_.CreateShuffleVector(concatenateVectors(builder_, parts),
                                        createInterleaveMask(values_.tile.lanes, access.count));
  return joinRecords(builder_, parts, values_.unit.shufflesInBlocks);
}

/// Such an instruction needs consecutive registers, and LLVM spills them only together. So it is not for values that
/// may live throughout a loop.
bool MemoryWidener::suitsInterleaving(const Access &access) const {
  const LoopInfo &loops = values_.divergence().order().loops();
  const Loop *loop = loops.getLoopFor(access.instruction.getParent());
  return values_.unit.interleaves && access.count >= 2 && access.count <= 4 &&
         (loop ? loop->isInnermost() : loops.empty());
}

/// Whether the records are also whole and adjacent, so that one instruction moves and transposes them.
bool MemoryWidener::interleaves(const Access &access, const VectorCover &cover, Value *mask) const {
  const SmallVector<int> places = cover.places();
  return suitsInterleaving(access) && isAllTrue(mask) && cover.starts().size() == access.count &&
         equal(places, seq<int>(places.size())) &&
         cover.starts().back() - cover.starts().front() == (access.count - 1) * values_.tile.lanes;
}

} // namespace weftc
