#include "compiler/cpu/tune/promote_lanes.h"

#include "compiler/common/ir.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace weftc {
namespace {

unsigned bitsOf(const Value *value) { return value->getType()->getScalarSizeInBits(); }

/// A mask's promoted form is sign-extended, and any other value's is zero-extended.
class Promoter {
public:
  Promoter(Function &function, unsigned lanes)
      : function_(function), words_(FixedVectorType::get(Type::getInt32Ty(function.getContext()), lanes)) {}

  void run() {
    SmallVector<Instruction *> all;
    for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&function_))
      append_range(all, make_pointer_range(*block));
    choose(all);
    for (Instruction *old : all)
      if (promoted_.contains(old)) {
        IRBuilder<> builder(old);
        Value *wide = promote(builder, *old);
        wide_[old] = wide;
      }
    for (Instruction *old : all) {
      auto *phi = dyn_cast<PHINode>(old);
      if (!promoted_.contains(old))
        reconnect(*old);
      else if (phi)
        for (Use &incoming : phi->incoming_values())
          cast<PHINode>(wide(phi))->addIncoming(wide(incoming), phi->getIncomingBlock(incoming));
    }
    append_range(dead_, promoted_);
    for (Instruction *old : dead_) replaceAndErase(*old, PoisonValue::get(old->getType()));
  }

private:
  bool isNarrow(const Value *value) const {
    return value->getType()->isIntOrIntVectorTy() && bitsOf(value) < 32 &&
           value->getType()->getWithNewBitWidth(32) == words_;
  }

  bool canPromote(const Instruction &step) const {
    if (!isNarrow(&step)) return false;
    if (isa<PHINode, SelectInst, FreezeInst>(step) || step.isBitwiseLogicOp()) return true;
    if (isa<ICmpInst, ShuffleVectorInst, ZExtInst, SExtInst>(step)) return isNarrow(step.getOperand(0));
    return bitsOf(&step) > 1 && (isa<TruncInst, MinMaxIntrinsic>(step) || (step.isBinaryOp() && !step.isIntDivRem()));
  }

  /// All logic on masks is promoted. What is loaded narrow and only meets its like is as fast as it is.
  void choose(ArrayRef<Instruction *> all) {
    for (Instruction *step : all) {
      bool isCut = isa<TruncInst>(step) && bitsOf(step->getOperand(0)) >= 32;
      if (canPromote(*step) && (isCut || (bitsOf(step) == 1 && !isa<ICmpInst>(step)))) promoted_.insert(step);
    }
    for (size_t next = 0; next < promoted_.size(); next++)
      for (User *user : promoted_[next]->users())
        if (canPromote(*cast<Instruction>(user))) promoted_.insert(cast<Instruction>(user));
  }

  Value *wide(Value *value) {
    if (Value *known = wide_.lookup(value)) return known;
    IRBuilder<> builder(&*function_.front().getFirstInsertionPt());
    if (auto *source = dyn_cast<Instruction>(value)) builder.SetInsertPoint(*source->getInsertionPointAfterDef());
    if (auto *test = dyn_cast<CmpInst>(value); test && bitsOf(test->getOperand(0)) == 64)
      return wide_[value] = lowWords(builder, test);
    return wide_[value] = builder.CreateIntCast(value, words_, bitsOf(value) == 1);
  }

  /// A comparison of 64-bit lanes fills two registers. Left alone, LLVM would pack them into shorts and extend those.
  Value *lowWords(IRBuilder<> &builder, CmpInst *test) {
    unsigned lanes = words_->getNumElements();
    auto half = [&](unsigned first) {
      auto side = [&](unsigned index) {
        return builder.CreateShuffleVector(test->getOperand(index), createSequentialMask(first, lanes / 2, 0));
      };
      Value *left = side(0), *result = builder.CreateCmp(test->getPredicate(), left, side(1));
      return builder.CreateBitCast(builder.CreateSExt(result, result->getType()->getWithNewBitWidth(64)), words_);
    };
    Value *low = half(0);
    return builder.CreateShuffleVector(low, half(lanes / 2), createStrideMask(0, 2, lanes));
  }

  Value *extended(IRBuilder<> &builder, Value *value, bool isSigned) {
    if (bitsOf(value) == 1) return isSigned ? wide(value) : builder.CreateLShr(wide(value), 31);
    unsigned spare = 32 - bitsOf(value);
    return isSigned ? builder.CreateAShr(builder.CreateShl(wide(value), spare), spare) : wide(value);
  }

  Value *narrowed(IRBuilder<> &builder, Value *value) {
    return bitsOf(value) == 1 ? builder.CreateIsNeg(wide(value)) : builder.CreateTrunc(wide(value), value->getType());
  }

  /// Whether a user that is not promoted should start from the promoted form.
  bool isKeptWide(Value *value, const BasicBlock *where) const {
    auto *source = dyn_cast<Instruction>(value);
    return source && isNarrow(source) &&
           (promoted_.contains(source) || (bitsOf(source) == 1 && source->getParent() != where));
  }

  Value *promote(IRBuilder<> &builder, Instruction &old) {
    auto operand = [&](unsigned index, bool isSigned) { return extended(builder, old.getOperand(index), isSigned); };
    auto wrapped = [&](Value *value) { return builder.CreateAnd(value, maskTrailingOnes<uint32_t>(bitsOf(&old))); };
    if (isa<PHINode>(old)) return builder.CreatePHI(words_, old.getNumOperands());
    if (isa<SelectInst>(old)) return promoteSelect(builder, old);
    Value *first = old.getOperand(0);
    if (isa<FreezeInst>(old)) {
      Value *frozen = builder.CreateFreeze(wide(first));
      return bitsOf(&old) == 1 ? builder.CreateAShr(frozen, 31) : wrapped(frozen);
    }
    if (isa<TruncInst>(old)) return wrapped(isNarrow(first) ? wide(first) : builder.CreateTrunc(first, words_));
    if (isa<CastInst>(old)) return wrapped(operand(0, isa<SExtInst>(old)));
    if (auto *shuffle = dyn_cast<ShuffleVectorInst>(&old)) {
      if (Value *scalar = getSplatValue(shuffle))
        return builder.CreateVectorSplat(words_->getNumElements(),
                                         builder.CreateIntCast(scalar, builder.getInt32Ty(), bitsOf(scalar) == 1));
      Value *left = wide(first);
      return builder.CreateShuffleVector(left, wide(old.getOperand(1)), shuffle->getShuffleMask());
    }
    if (old.isBitwiseLogicOp()) {
      Value *left = wide(first);
      return builder.CreateBinOp(cast<BinaryOperator>(old).getOpcode(), left, wide(old.getOperand(1)));
    }
    auto *test = dyn_cast<ICmpInst>(&old);
    auto *extreme = dyn_cast<MinMaxIntrinsic>(&old);
    bool isSigned = test ? test->isSigned() : extreme ? extreme->isSigned() : old.getOpcode() == Instruction::AShr;
    Value *left = operand(0, isSigned), *right = operand(1, isSigned);
    if (test) return builder.CreateSExt(builder.CreateICmp(test->getPredicate(), left, right), words_);
    return wrapped(extreme ? builder.CreateBinaryIntrinsic(extreme->getIntrinsicID(), left, right)
                           : builder.CreateBinOp(cast<BinaryOperator>(old).getOpcode(), left, right));
  }

  Value *promoteSelect(IRBuilder<> &builder, Instruction &old) {
    Value *condition = old.getOperand(0), *ifTrue = wide(old.getOperand(1)), *ifFalse = wide(old.getOperand(2));
    if (isNarrow(condition) && bitsOf(&old) == 1) {
      // The side that is not chosen may be poison.
      if (auto *constant = dyn_cast<Constant>(ifFalse); constant && constant->isNullValue())
        return builder.CreateAnd(builder.CreateFreeze(ifTrue), wide(condition));
      if (auto *constant = dyn_cast<Constant>(ifTrue); constant && constant->isAllOnesValue())
        return builder.CreateOr(builder.CreateFreeze(ifFalse), wide(condition));
    }
    if (isKeptWide(condition, old.getParent())) condition = narrowed(builder, condition);
    return builder.CreateSelect(condition, ifTrue, ifFalse);
  }

  void reconnect(Instruction &user) {
    for (Use &use : user.operands()) {
      if (!isKeptWide(use, user.getParent())) continue;
      IRBuilder<> builder(&user);
      if (!isa<ZExtInst, SExtInst, UIToFPInst, SIToFPInst>(user)) {
        use.set(narrowed(builder, use));
        continue;
      }
      Value *word = extended(builder, use, isa<SExtInst, SIToFPInst>(user));
      Value *result = user.getType()->isFPOrFPVectorTy() ? builder.CreateSIToFP(word, user.getType())
                                                         : builder.CreateSExtOrTrunc(word, user.getType());
      user.replaceAllUsesWith(result);
      return void(dead_.push_back(&user));
    }
  }

  Function &function_;
  FixedVectorType *words_;
  SetVector<Instruction *> promoted_;
  SmallVector<Instruction *> dead_;
  DenseMap<Value *, Value *> wide_;
};

} // namespace

void promoteLanes(Function &function, unsigned lanes) { Promoter(function, lanes).run(); }

} // namespace weftc
