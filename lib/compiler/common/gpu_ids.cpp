#include "compiler/common/gpu_ids.h"

#include "binary/gpu_abi.h"
#include "compiler/common/ir.h"

using namespace llvm;
using weft::abi::GpuLaunch;

namespace weftc {
namespace {

/// Works out each answer where it is asked for, in 32 bits if it is known to fit.
class GpuIdBuilder {
  using enum GpuIds::Register;

public:
  GpuIdBuilder(IRBuilder<> &builder, const weft::Specialization &facts, const GpuIds &ids)
      : builder_(builder), facts_(facts), ids_(ids) {}

  Value *localId(unsigned axis) { return facts_.localSize[axis] == 1 ? builder_.getInt32(0) : read(LocalId, axis); }
  Value *localSize(unsigned axis) {
    return facts_.localSize[axis] ? builder_.getInt32(facts_.localSize[axis]) : read(LocalSize, axis);
  }
  Value *enqueuedSize(unsigned axis) {
    return isOneGrid() || facts_.localSize[axis] ? localSize(axis) : field(offsetof(GpuLaunch, localSize), axis);
  }
  Value *groupId(unsigned axis) {
    return isOneGrid() ? read(GroupId, axis) : add(field(offsetof(GpuLaunch, firstGroup), axis), read(GroupId, axis));
  }
  Value *groupCount(unsigned axis) {
    return isOneGrid() ? read(GroupCount, axis) : field(offsetof(GpuLaunch, groupCount), axis);
  }
  Value *offset(unsigned axis) {
    return isOneGrid() ? builder_.getInt32(0) : field(offsetof(GpuLaunch, globalOffset), axis);
  }
  Value *globalSize(unsigned axis) { return field(offsetof(GpuLaunch, globalSize), axis); }
  Value *globalId(unsigned axis) {
    Value *origin = builder_.CreateMul(fit(groupId(axis)), fit(enqueuedSize(axis)), "", true, facts_.smallIds);
    return add(add(origin, offset(axis)), localId(axis));
  }
  Value *linearId(unsigned = 0) {
    Value *id = localId(2);
    for (unsigned axis : {1, 0})
      id = builder_.CreateAdd(builder_.CreateMul(id, localSize(axis), "", true, true), localId(axis), "", true, true);
    return id;
  }
  Value *dimensions(unsigned) { return field(offsetof(GpuLaunch, dimensions), 0); }
  Value *subGroupSize(unsigned) { return builder_.getInt32(ids_.subGroupSize); }
  Value *subGroupId(unsigned) { return builder_.CreateUDiv(linearId(), subGroupSize(0)); }
  Value *lane(unsigned) { return builder_.CreateURem(linearId(), subGroupSize(0)); }

private:
  bool isOneGrid() const { return facts_.zeroOffset; }
  Value *read(GpuIds::Register which, unsigned axis) { return ids_.read(builder_, which, axis); }
  Value *fit(Value *value) { return builder_.CreateZExtOrTrunc(value, builder_.getIntNTy(facts_.smallIds ? 32 : 64)); }
  Value *add(Value *a, Value *b) { return builder_.CreateAdd(fit(a), fit(b), "", true, facts_.smallIds); }
  Value *field(size_t offset, unsigned axis) { return fit(ids_.field(builder_, offset + axis * sizeof(uint64_t))); }

  IRBuilder<> &builder_;
  const weft::Specialization &facts_;
  const GpuIds &ids_;
};

constexpr std::pair<StringRef, Value *(GpuIdBuilder::*)(unsigned)> gpuAnswers[] = {
    {"__weft_global_id", &GpuIdBuilder::globalId},
    {"__weft_global_size", &GpuIdBuilder::globalSize},
    {"__weft_global_offset", &GpuIdBuilder::offset},
    {"__weft_local_id", &GpuIdBuilder::localId},
    {"__weft_local_size", &GpuIdBuilder::localSize},
    {"__weft_enqueued_local_size", &GpuIdBuilder::enqueuedSize},
    {"__weft_group_id", &GpuIdBuilder::groupId},
    {"__weft_group_count", &GpuIdBuilder::groupCount},
    {"__weft_local_linear_id", &GpuIdBuilder::linearId},
    {"__weft_dimensions", &GpuIdBuilder::dimensions},
    {"__weft_sub_group_width", &GpuIdBuilder::subGroupSize},
    {"__weft_sub_group_id", &GpuIdBuilder::subGroupId},
    {"__weft_sub_group_local_id", &GpuIdBuilder::lane}};

} // namespace

void lowerGpuIds(Function &entry, const weft::Specialization &specialization, const GpuIds &ids) {
  for (auto [primitive, answer] : gpuAnswers)
    lowerCalls(entry, primitive, [&](IRBuilder<> &builder, CallInst &call) {
      unsigned axis = call.arg_empty() ? 0 : cast<ConstantInt>(call.getArgOperand(0))->getZExtValue();
      return builder.CreateZExtOrTrunc((GpuIdBuilder(builder, specialization, ids).*answer)(axis), call.getType());
    });
}

} // namespace weftc
