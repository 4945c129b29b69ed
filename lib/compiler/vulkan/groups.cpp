#include "compiler/vulkan/groups.h"

#include "compiler/common/ir.h"
#include "compiler/common/memory_scopes.h"
#include "compiler/common/sub_group_primitives.h"
#include "compiler/vulkan/primitives.h"

using namespace llvm;

namespace weftc {
namespace {

Value *together(IRBuilder<> &builder, spv::Op opcode, Type *result, spv::Scope scope, ArrayRef<Value *> rest) {
  SmallVector<Value *> operands{builder.getInt32(scope)};
  append_range(operands, rest);
  return ShaderOperation{ShaderOperation::Kind::Group, opcode}.create(builder, result, operands);
}

/// The place of the sub-group's first work-item in the GPU's subgroup.
Value *firstLane(IRBuilder<> &builder, uint32_t width) {
  const ShaderOperation lane{ShaderOperation::Kind::Input, spv::BuiltInSubgroupLocalInvocationId};
  return builder.CreateAnd(lane.create(builder, builder.getInt32Ty()), ~(width - 1));
}

} // namespace

void lowerGroupPrimitives(Function &entry, uint32_t width) {
  for (auto [name, scope] :
       {std::pair{StringRef("__weft_barrier"), spv::ScopeWorkgroup}, {subGroupBarrierPrimitive, spv::ScopeSubgroup}})
    lowerCalls(entry, name, [&](IRBuilder<> &builder, CallInst &) {
      return together(builder, spv::OpControlBarrier, builder.getVoidTy(), scope,
                      {builder.getInt32(scope), semanticsFor(builder, AtomicOrdering::AcquireRelease)});
    });
  for (FenceInst *fence : instructionsOf<FenceInst>(entry)) {
    IRBuilder<> builder(fence);
    together(builder, spv::OpMemoryBarrier, builder.getVoidTy(),
             scopeOf(*fence) == MemoryScope::Group ? spv::ScopeWorkgroup : spv::ScopeQueueFamily,
             semanticsFor(builder, fence->getOrdering()));
    fence->eraseFromParent();
  }

  lowerCalls(entry, ballotPrimitive, [&](IRBuilder<> &builder, CallInst &call) {
    Value *words = together(builder, spv::OpGroupNonUniformBallot, FixedVectorType::get(call.getType(), 4),
                            spv::ScopeSubgroup, call.getArgOperand(0));
    Value *first = firstLane(builder, width), *word = builder.CreateExtractElement(words, builder.CreateLShr(first, 5));
    return builder.CreateAnd(builder.CreateLShr(word, builder.CreateAnd(first, 31)), maskTrailingOnes<uint32_t>(width));
  });
  for (StringRef name : {shufflePrimitive, longShufflePrimitive})
    lowerCalls(entry, name, [&](IRBuilder<> &builder, CallInst &call) {
      Value *lane = builder.CreateOr(firstLane(builder, width), builder.CreateAnd(call.getArgOperand(1), width - 1));
      Value *result = Constant::getNullValue(call.getType());
      for (unsigned shift = 0; shift < call.getType()->getIntegerBitWidth(); shift += 32) {
        Value *word = builder.CreateTrunc(builder.CreateLShr(call.getArgOperand(0), shift), builder.getInt32Ty());
        word = together(builder, spv::OpGroupNonUniformShuffle, word->getType(), spv::ScopeSubgroup, {word, lane});
        result = builder.CreateOr(builder.CreateShl(builder.CreateZExt(word, call.getType()), shift), result);
      }
      return result;
    });
}

} // namespace weftc
