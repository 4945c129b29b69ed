#include "compiler/level0/work_item_ids.h"

#include "binary/level0_abi.h"
#include "compiler/common/ir.h"
#include "compiler/spirv/builtin_calls.h"

using namespace llvm;
using weft::abi::Level0Launch;

namespace weftc {
namespace {

class SpirvIdBuilder {
public:
  SpirvIdBuilder(IRBuilder<> &builder, bool isOneGrid) : builder_(builder), isOneGrid_(isOneGrid) {}

  Value *localId(unsigned axis) { return askGpu("_Z12get_local_idj", axis); }
  Value *enqueuedSize(unsigned axis) { return field(offsetof(Level0Launch, localSize), axis); }
  Value *globalSize(unsigned axis) { return field(offsetof(Level0Launch, globalSize), axis); }
  Value *offset(unsigned axis) {
    return isOneGrid_ ? builder_.getInt64(0) : field(offsetof(Level0Launch, globalOffset), axis);
  }
  Value *groupId(unsigned axis) { return builder_.CreateAdd(askGpu("_Z12get_group_idj", axis), firstGroup(axis)); }
  Value *groupCount(unsigned axis) {
    return isOneGrid_ ? askGpu("_Z14get_num_groupsj", axis) : divideUp(globalSize(axis), enqueuedSize(axis));
  }
  Value *globalId(unsigned axis) {
    Value *origin = builder_.CreateMul(firstGroup(axis), enqueuedSize(axis));
    origin = builder_.CreateAdd(origin, offset(axis));
    return builder_.CreateAdd(origin, askGpu("_Z13get_global_idj", axis));
  }
  Value *dimensions(unsigned) { return field(offsetof(Level0Launch, dimensions), 0); }
  Value *enqueuedSubGroups(unsigned) {
    Value *items = enqueuedSize(0);
    for (unsigned axis : {1, 2}) items = builder_.CreateMul(items, enqueuedSize(axis));
    return divideUp(items,
                    builder_.CreateZExt(callBuiltin(builder_, "_Z22get_max_sub_group_sizev", builder_.getInt32Ty(), {}),
                                        items->getType()));
  }

private:
  Value *firstGroup(unsigned axis) {
    return isOneGrid_ ? builder_.getInt64(0) : field(offsetof(Level0Launch, firstGroup), axis);
  }
  Value *field(size_t offset, unsigned axis) { return level0LaunchField(builder_, offset, axis); }
  Value *divideUp(Value *count, Value *size) {
    return builder_.CreateAdd(builder_.CreateUDiv(builder_.CreateSub(count, builder_.getInt64(1)), size),
                              builder_.getInt64(1));
  }
  Value *askGpu(StringRef builtin, unsigned axis) {
    auto *call = cast<CallInst>(callBuiltin(builder_, builtin, builder_.getInt64Ty(), {builder_.getInt32(axis)}));
    // So that it goes if it is not used.
    call->setDoesNotAccessMemory();
    call->setDoesNotThrow();
    call->addFnAttr(Attribute::WillReturn);
    return call;
  }

  IRBuilder<> &builder_;
  const bool isOneGrid_;
};

constexpr std::pair<StringRef, Value *(SpirvIdBuilder::*)(unsigned)> spirvAnswers[] = {
    {"__weft_global_id", &SpirvIdBuilder::globalId},
    {"__weft_global_size", &SpirvIdBuilder::globalSize},
    {"__weft_global_offset", &SpirvIdBuilder::offset},
    {"__weft_local_id", &SpirvIdBuilder::localId},
    {"__weft_enqueued_local_size", &SpirvIdBuilder::enqueuedSize},
    {"__weft_group_id", &SpirvIdBuilder::groupId},
    {"__weft_group_count", &SpirvIdBuilder::groupCount},
    {"__weft_dimensions", &SpirvIdBuilder::dimensions},
    {"_Z27get_enqueued_num_sub_groupsv", &SpirvIdBuilder::enqueuedSubGroups}};

} // namespace

Value *level0LaunchField(IRBuilderBase &builder, size_t offset, unsigned index) {
  Function &entry = *builder.GetInsertBlock()->getParent();
  return builder.CreateExtractElement(entry.getArg(entry.arg_size() - 1), offset / sizeof(uint64_t) + index);
}

void lowerLevel0Ids(Function &entry, bool isOneGrid) {
  for (auto [primitive, answer] : spirvAnswers)
    lowerCalls(entry, primitive, [&](IRBuilder<> &builder, CallInst &call) {
      unsigned axis = call.arg_empty() ? 0 : cast<ConstantInt>(call.getArgOperand(0))->getZExtValue();
      return builder.CreateTrunc((SpirvIdBuilder(builder, isOneGrid).*answer)(axis), call.getType());
    });
}

} // namespace weftc
