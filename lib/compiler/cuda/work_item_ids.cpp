#include "compiler/cuda/work_item_ids.h"

#include "compiler/common/ir.h"
#include "compiler/cuda/entry.h"

#include <llvm/IR/IntrinsicsNVPTX.h>

using namespace llvm;
using weft::abi::CudaLaunch;

namespace weftc {
namespace {

using Registers = std::array<Intrinsic::ID, 3>;
constexpr Registers threadId{Intrinsic::nvvm_read_ptx_sreg_tid_x, Intrinsic::nvvm_read_ptx_sreg_tid_y,
                             Intrinsic::nvvm_read_ptx_sreg_tid_z},
    blockSize{Intrinsic::nvvm_read_ptx_sreg_ntid_x, Intrinsic::nvvm_read_ptx_sreg_ntid_y,
              Intrinsic::nvvm_read_ptx_sreg_ntid_z},
    blockId{Intrinsic::nvvm_read_ptx_sreg_ctaid_x, Intrinsic::nvvm_read_ptx_sreg_ctaid_y,
            Intrinsic::nvvm_read_ptx_sreg_ctaid_z},
    gridSize{Intrinsic::nvvm_read_ptx_sreg_nctaid_x, Intrinsic::nvvm_read_ptx_sreg_nctaid_y,
             Intrinsic::nvvm_read_ptx_sreg_nctaid_z};

/// Works out each answer where it is asked for, in 32 bits if it is known to fit.
class CudaIdBuilder {
public:
  CudaIdBuilder(IRBuilder<> &builder, const weft::Specialization &facts) : builder_(builder), facts_(facts) {}

  Value *localId(unsigned axis) { return facts_.localSize[axis] == 1 ? builder_.getInt32(0) : read(threadId[axis]); }
  Value *localSize(unsigned axis) {
    return facts_.localSize[axis] ? builder_.getInt32(facts_.localSize[axis]) : read(blockSize[axis]);
  }
  Value *enqueuedSize(unsigned axis) {
    return isOneGrid() || facts_.localSize[axis] ? localSize(axis) : field(offsetof(CudaLaunch, localSize), axis);
  }
  Value *groupId(unsigned axis) {
    return isOneGrid() ? read(blockId[axis]) : add(field(offsetof(CudaLaunch, firstGroup), axis), read(blockId[axis]));
  }
  Value *groupCount(unsigned axis) {
    return isOneGrid() ? read(gridSize[axis]) : field(offsetof(CudaLaunch, groupCount), axis);
  }
  Value *offset(unsigned axis) {
    return isOneGrid() ? builder_.getInt32(0) : field(offsetof(CudaLaunch, globalOffset), axis);
  }
  Value *globalSize(unsigned axis) { return field(offsetof(CudaLaunch, globalSize), axis); }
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
  Value *dimensions(unsigned) { return field(offsetof(CudaLaunch, dimensions), 0); }
  Value *warpSize(unsigned) { return builder_.getInt32(weft::abi::warpSize); }
  Value *warpId(unsigned) { return builder_.CreateUDiv(linearId(), warpSize(0)); }
  Value *lane(unsigned) { return builder_.CreateURem(linearId(), warpSize(0)); }

private:
  bool isOneGrid() const { return facts_.zeroOffset; }
  Value *read(Intrinsic::ID special) { return builder_.CreateIntrinsic(special, {}); }
  Value *fit(Value *value) { return builder_.CreateZExtOrTrunc(value, builder_.getIntNTy(facts_.smallIds ? 32 : 64)); }
  Value *add(Value *a, Value *b) { return builder_.CreateAdd(fit(a), fit(b), "", true, facts_.smallIds); }
  Value *field(size_t offset, unsigned axis) {
    return fit(loadCudaLaunchField(builder_, builder_.getInt64Ty(), offset, axis));
  }

  IRBuilder<> &builder_;
  const weft::Specialization &facts_;
};

constexpr std::pair<StringRef, Value *(CudaIdBuilder::*)(unsigned)> cudaAnswers[] = {
    {"__weft_global_id", &CudaIdBuilder::globalId},       {"__weft_global_size", &CudaIdBuilder::globalSize},
    {"__weft_global_offset", &CudaIdBuilder::offset},     {"__weft_local_id", &CudaIdBuilder::localId},
    {"__weft_local_size", &CudaIdBuilder::localSize},     {"__weft_enqueued_local_size", &CudaIdBuilder::enqueuedSize},
    {"__weft_group_id", &CudaIdBuilder::groupId},         {"__weft_group_count", &CudaIdBuilder::groupCount},
    {"__weft_local_linear_id", &CudaIdBuilder::linearId}, {"__weft_dimensions", &CudaIdBuilder::dimensions},
    {"__weft_sub_group_width", &CudaIdBuilder::warpSize}, {"__weft_sub_group_id", &CudaIdBuilder::warpId},
    {"__weft_sub_group_local_id", &CudaIdBuilder::lane}};

} // namespace

void lowerThreadIds(Function &entry, const weft::Specialization &specialization) {
  for (auto [primitive, answer] : cudaAnswers)
    lowerCalls(entry, primitive, [&](IRBuilder<> &builder, CallInst &call) {
      unsigned axis = call.arg_empty() ? 0 : cast<ConstantInt>(call.getArgOperand(0))->getZExtValue();
      return builder.CreateZExtOrTrunc((CudaIdBuilder(builder, specialization).*answer)(axis), call.getType());
    });
}

} // namespace weftc
