#include "compiler/cpu/regions/vectorize_loops.h"

#include "compiler/common/ir.h"
#include "compiler/common/optimizer.h"
#include "compiler/simd/markers.h"
#include "compiler/simd/widen_calls.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/VFABIDemangler.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

using namespace llvm;

namespace weftc {
namespace {

constexpr std::array<unsigned, 3> loopWidths{4, 8, 16};

/// A function that calls `scalar` for each active lane. The mask is its last parameter.
void defineLaneByLane(Function &wide, Function &scalar, unsigned lanes) {
  wide.setLinkage(GlobalValue::InternalLinkage);
  wide.removeFnAttr(Attribute::NoInline);
  LLVMContext &context = wide.getContext();
  auto [entry, body, end] = std::array{BasicBlock::Create(context, "", &wide), BasicBlock::Create(context, "", &wide),
                                       BasicBlock::Create(context, "", &wide)};
  IRBuilder<> builder(entry);
  Value *all = builder.CreateBitCast(wide.getArg(scalar.arg_size()), builder.getIntNTy(lanes));
  builder.CreateCondBr(builder.CreateIsNull(all), end, body, MDBuilder(context).createLikelyBranchWeights());

  builder.SetInsertPoint(body);
  PHINode *left = builder.CreatePHI(all->getType(), 2), *results = builder.CreatePHI(wide.getReturnType(), 2);
  Value *lane = builder.CreateBinaryIntrinsic(Intrinsic::cttz, left, builder.getTrue());
  CallInst *call = builder.CreateCall(&scalar, map_to_vector(seq<unsigned>(scalar.arg_size()), [&](unsigned index) {
    return builder.CreateExtractElement(wide.getArg(index), lane);
  }));
  call->setCallingConv(scalar.getCallingConv());
  Value *more = builder.CreateInsertElement(results, call, lane);
  Value *rest = builder.CreateAnd(left, builder.CreateSub(left, ConstantInt::get(left->getType(), 1)));
  builder.CreateCondBr(builder.CreateIsNull(rest), end, body);

  builder.SetInsertPoint(end);
  PHINode *result = builder.CreatePHI(wide.getReturnType(), 2);
  builder.CreateRet(result);
  left->addIncoming(all, entry), left->addIncoming(rest, body);
  for (PHINode *phi : {results, result})
    phi->addIncoming(Constant::getNullValue(wide.getReturnType()), entry), phi->addIncoming(more, body);
}

/// The vectoriser gives up on a call that has no vector form, such as the rare path of `sin`.
void offerVectorForms(CallInst &call) {
  Function &scalar = *call.getCalledFunction();
  bool isMasked = !scalar.isDeclaration();
  if (!VectorType::isValidElementType(call.getType()) || !call.doesNotAccessMemory() ||
      scalar.hasFnAttribute(vectorCallAttribute) ||
      !all_of(scalar.getFunctionType()->params(), VectorType::isValidElementType) ||
      (!isMasked && !scalar.hasFnAttribute(elementwiseAttribute)))
    return;
  SmallVector<std::string> forms;
  for (unsigned lanes : loopWidths) {
    auto widen = [&](Type *type) -> Type * { return FixedVectorType::get(type, lanes); };
    auto parameters = map_to_vector(scalar.getFunctionType()->params(), widen);
    if (isMasked) parameters.push_back(widen(Type::getInt1Ty(call.getContext())));
    std::string name = (scalar.getName() + "." + Twine(lanes)).str();
    FunctionCallee callee = scalar.getParent()->getOrInsertFunction(
        name, FunctionType::get(widen(call.getType()), parameters, false),
        AttributeList().addFnAttributes(call.getContext(), {call.getContext(), scalar.getAttributes().getFnAttrs()}));
    if (auto &wide = *cast<Function>(callee.getCallee()); isMasked && wide.isDeclaration())
      defineLaneByLane(wide, scalar, lanes);
    forms.push_back(("_ZGV_LLVM_" + Twine(isMasked ? "M" : "N") + Twine(lanes) + std::string(scalar.arg_size(), 'v') +
                     "_" + scalar.getName() + "(" + name + ")")
                        .str());
  }
  VFABI::setVectorVariantNames(&call, forms);
}

size_t countInnerLoops(Function &function, function_ref<void(Loop &)> visit) {
  DominatorTree dominators(function);
  LoopInfo loops(dominators);
  return count_if(loops.getLoopsInPreorder(), [&](Loop *loop) { return loop->isInnermost() && (visit(*loop), true); });
}

} // namespace

bool vectorizeInnerLoops(Function &function, Optimizer &optimizer) {
  size_t before = countInnerLoops(function, [](Loop &loop) {
    for (BasicBlock *block : loop.blocks())
      for (Instruction &instruction : *block)
        if (auto *call = dyn_cast<CallInst>(&instruction); call && call->getCalledFunction()) offerVectorForms(*call);
  });
  if (before == 0) return false;
  optimizer.run(function, "loop-vectorize");
  bool isVectorized = false;
  countInnerLoops(function,
                  [&](Loop &loop) { isVectorized |= getBooleanLoopAttribute(&loop, "llvm.loop.isvectorized"); });
  return isVectorized;
}

void vectorizeUniformLoops(Function &tile, Optimizer &optimizer) {
  auto isScalar = [](const Instruction &instruction) {
    auto isVector = [](const Value *value) { return value->getType()->isVectorTy(); };
    return !isa<CallInst>(instruction) && !instruction.isAtomic() && !isVector(&instruction) &&
           none_of(instruction.operands(), isVector);
  };
  auto suits = [&](const Loop &loop) {
    const BasicBlock &body = *loop.getHeader();
    return loop.getNumBlocks() == 1 && all_of(body, isScalar) && any_of(body, IsaPred<StoreInst>) &&
           !getBooleanLoopAttribute(&loop, "llvm.loop.isvectorized");
  };
  bool hasAny = false;
  countInnerLoops(tile, [&](Loop &loop) { hasAny |= suits(loop); });
  if (!hasAny) return;
  countInnerLoops(tile, [&](Loop &loop) {
    if (!suits(loop)) addStringMetadataToLoop(&loop, "llvm.loop.isvectorized", 1);
  });
  optimizer.run(tile, "loop-vectorize");
}

} // namespace weftc
