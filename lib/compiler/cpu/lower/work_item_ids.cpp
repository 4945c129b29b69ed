#include "compiler/cpu/lower/work_item_ids.h"

#include "compiler/common/ir.h"

#include <llvm/IR/MDBuilder.h>

using namespace llvm;
using weft::abi::Launch;

namespace weftc {
namespace {

/// Ids are computed in 32 bits where they are known to fit, so that `int i = get_global_id(0)` costs no conversion and
/// is known not to wrap.
class IdBuilder {
public:
  IdBuilder(Function &item, const ItemSpace &space)
      : item_(item), space_(space), facts_(space.specialization),
        builder_(&*item.front().getFirstNonPHIOrDbgOrAlloca()), idType_(builder_.getIntNTy(facts_.smallIds ? 32 : 64)),
        sizes_(space.sizes(item)) {}

  void run() {
    for (unsigned dimension = 0; dimension < 3; dimension++) {
      Value *enqueued = enqueuedSize(dimension);
      Value *offset = facts_.zeroOffset ? builder_.getInt32(0) : field(offsetof(Launch, globalOffset), dimension);
      Value *group = item_.getArg(GroupParameter + dimension), *local = localId(dimension);
      Value *start = builder_.CreateMul(fit(group), fit(enqueued), "", facts_.smallIds, facts_.smallIds);
      answer("__weft_global_id", dimension, add(add(start, offset), local));
      answer("__weft_global_size", dimension, field(offsetof(Launch, globalSize), dimension));
      answer("__weft_global_offset", dimension, offset);
      if (space_.mergedWidth && dimension == 0) {
        // In this form, group * size + local folds back into the position.
        Value *position = add(start, local);
        group = builder_.CreateUDiv(position, enqueued);
        local = builder_.CreateURem(position, enqueued);
      }
      answer("__weft_local_id", dimension, local);
      answer("__weft_local_size", dimension, space_.mergedWidth ? enqueued : sizes_[dimension]);
      answer("__weft_enqueued_local_size", dimension, enqueued);
      answer("__weft_group_id", dimension, group);
      answer("__weft_group_count", dimension, field(offsetof(Launch, groupCount), dimension));
    }
    answer("__weft_local_linear_id", 0,
           space_.mergedWidth ? answers_["__weft_local_id"][0] : space_.linearId(builder_, item_));
    answer("__weft_dimensions", 0, field(offsetof(Launch, dimensions), 0));

    for (CallInst *call : instructionsOf<CallInst>(item_)) {
      auto found = answers_.find(call->getCalledOperand()->getName());
      if (found == answers_.end()) continue;
      Value *value = found->second[call->arg_empty() ? 0 : cast<ConstantInt>(call->getArgOperand(0))->getZExtValue()];
      replaceAndErase(*call, IRBuilder<>(call).CreateZExtOrTrunc(value, call->getType()));
    }
  }

private:
  Value *enqueuedSize(unsigned dimension) {
    if (space_.mergedWidth && dimension == 0) return builder_.getInt32(space_.mergedWidth);
    return isa<Constant>(sizes_[dimension]) ? sizes_[dimension] : field(offsetof(Launch, localSize), dimension);
  }

  Value *localId(unsigned dimension) {
    if (!space_.folded) {
      auto *size = dyn_cast<ConstantInt>(sizes_[dimension]);
      return size && size->isOne() ? static_cast<Value *>(builder_.getInt32(0)) : item_.getArg(IdParameter + dimension);
    }
    Value *id = item_.getArg(IdParameter);
    for (unsigned faster = 0; faster < dimension; faster++) id = builder_.CreateUDiv(id, sizes_[faster]);
    return builder_.CreateURem(id, sizes_[dimension]);
  }

  Value *field(size_t offset, unsigned dimension) {
    LoadInst *value = loadLaunchField(builder_, builder_.getInt64Ty(), offset, dimension);
    if (facts_.smallIds)
      value->setMetadata(LLVMContext::MD_range,
                         MDBuilder(item_.getContext()).createRange(APInt(64, 0), APInt(64, weft::smallIdLimit + 1)));
    return value;
  }

  Value *fit(Value *value) { return builder_.CreateZExtOrTrunc(value, idType_); }
  Value *add(Value *a, Value *b) { return builder_.CreateAdd(fit(a), fit(b), "", facts_.smallIds, facts_.smallIds); }
  void answer(StringRef primitive, unsigned dimension, Value *value) { answers_[primitive][dimension] = value; }

  Function &item_;
  const ItemSpace &space_;
  const weft::Specialization &facts_;
  IRBuilder<> builder_;
  Type *idType_;
  Triplet sizes_;
  StringMap<Triplet> answers_;
};

} // namespace

void lowerWorkItemIds(Function &item, const ItemSpace &space) { IdBuilder(item, space).run(); }

} // namespace weftc
