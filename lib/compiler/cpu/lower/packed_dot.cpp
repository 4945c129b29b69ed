#include "compiler/cpu/lower/packed_dot.h"

#include "compiler/common/ir.h"
#include "compiler/simd/markers.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Regex.h>

using namespace llvm;

namespace weftc {
namespace {

/// The even or the odd bytes, each widened to the 16 bits that it lies in.
Value *bytesAsShorts(IRBuilder<> &builder, Value *words, bool isSigned, bool areOdd) {
  const unsigned count = words->getType()->getPrimitiveSizeInBits() / 16;
  Value *shorts = builder.CreateBitCast(words, FixedVectorType::get(builder.getInt16Ty(), count));
  if (!areOdd) shorts = builder.CreateShl(shorts, 8);
  return isSigned ? builder.CreateAShr(shorts, 8) : builder.CreateLShr(shorts, 8);
}

/// `pmaddwd`. With the addition that follows it, LLVM makes VNNI's `vpdpwssd` of it.
Value *sumsOfPairs(IRBuilder<> &builder, Value *a, Value *b) {
  const unsigned lanes = lengthOf(a) / 2;
  if (lanes == 8 || lanes == 4)
    return builder.CreateIntrinsic(lanes == 8 ? Intrinsic::x86_avx2_pmadd_wd : Intrinsic::x86_sse2_pmadd_wd, {a, b});
  Type *wide = a->getType()->getWithNewBitWidth(32);
  Value *products = builder.CreateMul(builder.CreateSExt(a, wide), builder.CreateSExt(b, wide));
  return builder.CreateAdd(builder.CreateShuffleVector(products, createStrideMask(0, 2, lanes)),
                           builder.CreateShuffleVector(products, createStrideMask(1, 2, lanes)));
}

} // namespace

void usePackedDotPrimitive(Module &module) {
  static const Regex packed("^_Z[0-9]+dot_(acc_sat_)?4x8packed_([us][us])_u?intjj[ij]?$");
  for (Function *function : to_vector(make_pointer_range(module.getFunctionDefs()))) {
    SmallVector<StringRef> parts;
    if (!packed.match(function->getName(), &parts)) continue;
    Type *word = function->getReturnType();
    auto *primitive =
        cast<Function>(module.getOrInsertFunction((packedDotPrimitive + parts[2]).str(), word, word, word).getCallee());
    primitive->addFnAttr(elementwiseAttribute);
    for (Attribute::AttrKind fact : {Attribute::NoUnwind, Attribute::WillReturn, Attribute::Speculatable})
      primitive->addFnAttr(fact);
    primitive->setDoesNotAccessMemory();

    const GlobalValue::LinkageTypes linkage = function->getLinkage();
    function->deleteBody();
    function->setLinkage(linkage);
    IRBuilder<> builder(BasicBlock::Create(module.getContext(), "", function));
    Value *sum = builder.CreateCall(primitive, {function->getArg(0), function->getArg(1)});
    if (function->arg_size() == 3)
      sum = builder.CreateBinaryIntrinsic(parts[2] == "uu" ? Intrinsic::uadd_sat : Intrinsic::sadd_sat, sum,
                                          function->getArg(2));
    builder.CreateRet(sum);
  }
}

Value *lowerPackedDot(IRBuilder<> &builder, CallInst &call, unsigned vnniLanes) {
  const StringRef signs = call.getCalledOperand()->getName().substr(packedDotPrimitive.size(), 2);
  Value *a = call.getArgOperand(0), *b = call.getArgOperand(1);
  const unsigned lanes = call.getType()->getPrimitiveSizeInBits() / 32;
  if (signs[0] != signs[1] && lanes >= 8 && lanes <= vnniLanes) {
    if (signs[0] == 's') std::swap(a, b);
    Type *bytes = FixedVectorType::get(builder.getInt8Ty(), 4 * lanes);
    return builder.CreateIntrinsic(
        lanes == 16 ? Intrinsic::x86_avx512_vpdpbusd_512 : Intrinsic::x86_avx512_vpdpbusd_256,
        {Constant::getNullValue(call.getType()), builder.CreateBitCast(a, bytes), builder.CreateBitCast(b, bytes)});
  }
  auto half = [&](bool areOdd) {
    return sumsOfPairs(builder, bytesAsShorts(builder, a, signs[0] == 's', areOdd),
                       bytesAsShorts(builder, b, signs[1] == 's', areOdd));
  };
  Value *even = half(false);
  return builder.CreateBitCast(builder.CreateAdd(even, half(true)), call.getType());
}

} // namespace weftc
