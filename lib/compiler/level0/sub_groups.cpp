#include "compiler/level0/sub_groups.h"

#include "compiler/common/ir.h"
#include "compiler/common/sub_group_primitives.h"
#include "compiler/spirv/builtin_calls.h"

#include <llvm/IR/Module.h>
#include <llvm/Support/Regex.h>

using namespace llvm;

namespace weftc {
namespace {

Value *callCollective(IRBuilder<> &builder, StringRef name, Type *result, ArrayRef<Value *> arguments) {
  auto *call = cast<CallInst>(callBuiltin(builder, name, result, arguments));
  call->setConvergent();
  return call;
}

Value *subGroupLane(IRBuilder<> &builder) {
  return callBuiltin(builder, "_Z22get_sub_group_local_idv", builder.getInt32Ty(), {});
}

/// Before SPIR-V 1.3 the device offers only functions that the whole sub-group calls, and for those a sum will do.
Value *subGroupBallot(IRBuilder<> &builder, Value *predicate, uint32_t spirvMinorVersion) {
  Type *word = builder.getInt32Ty();
  Value *bit = builder.CreateZExt(predicate, word);
  if (spirvMinorVersion < 3)
    return callCollective(builder, "_Z20sub_group_reduce_addj", word, {builder.CreateShl(bit, subGroupLane(builder))});
  return builder.CreateExtractElement(
      callCollective(builder, "_Z16sub_group_balloti", FixedVectorType::get(word, 4), {bit}), uint64_t{0});
}

} // namespace

bool isExtendedSubGroupFunction(const Function &builtin) {
  static const Regex core("^_Z[0-9]+(get_[a-z_]*sub_group(s|_size|_id|_local_id)v|sub_group_(barrier|alli|anyi)|"
                          "sub_group_(broadcast|(reduce|scan_..clusive)_(add|min|max))([ijlmfd]|Dh)j?$)");
  return builtin.getName().contains("sub_group") && !core.match(builtin.getName());
}

void leaveCoreSubGroupFunctions(Module &module) {
  for (Function &function : module)
    if (function.getName().contains("sub_group") && !isExtendedSubGroupFunction(function) &&
        !function.hasLocalLinkage())
      function.deleteBody();
}

void lowerLevel0SubGroups(Function &entry, const weft::Level0Target &target) {
  const MDNode *required = entry.getMetadata(subGroupSizeKind);
  auto *size = required ? mdconst::extract<ConstantInt>(required->getOperand(0))
                        : ConstantInt::get(Type::getInt32Ty(entry.getContext()), target.subGroupSize);
  bool usesSize = !callsTo(entry, "__weft_sub_group_width").empty();
  lowerCalls(entry, "__weft_sub_group_width", [&](IRBuilder<> &, CallInst &) { return size; });
  lowerCalls(entry, "__weft_sub_group_local_id",
             [](IRBuilder<> &builder, CallInst &) { return subGroupLane(builder); });
  lowerCalls(entry, ballotPrimitive, [&](IRBuilder<> &builder, CallInst &call) {
    return subGroupBallot(builder, call.getArgOperand(0), target.spirvMinorVersion);
  });
  for (auto [primitive, builtin] : {std::pair{shufflePrimitive, "_Z23intel_sub_group_shufflejj"},
                                    {longShufflePrimitive, "_Z23intel_sub_group_shufflemj"}})
    lowerCalls(entry, primitive, [&](IRBuilder<> &builder, CallInst &call) {
      Value *lane = builder.CreateAnd(call.getArgOperand(1), size->getZExtValue() - 1);
      return callCollective(builder, builtin, call.getType(), {call.getArgOperand(0), lane});
    });

  auto isOfSubGroups = [](const GlobalObject *object) {
    return object->isDeclaration() && object->getName().contains("sub_group");
  };
  if (usesSize || any_of(reachableFrom(entry), isOfSubGroups))
    entry.setMetadata(subGroupSizeKind, MDNode::get(entry.getContext(), ConstantAsMetadata::get(size)));
}

} // namespace weftc
