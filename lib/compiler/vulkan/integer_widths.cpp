#include "compiler/vulkan/integer_widths.h"

#include "compiler/common/ir.h"
#include "compiler/vulkan/refusal.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace weftc {
namespace {

/// An integer as i64s, the lowest first. The bits beyond its width are zero.
using Limbs = SmallVector<Value *, 2>;

bool hasOddWidth(const Value *value) {
  return value->getType()->isIntegerTy() &&
         !is_contained({1U, 8U, 16U, 32U, 64U}, value->getType()->getIntegerBitWidth());
}

class WidthLegalizer {
public:
  explicit WidthLegalizer(LLVMContext &context) : builder_(context) {}

  void run(Function &entry) {
    SmallVector<Instruction *> odd;
    for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&entry))
      for (Instruction &step : *block)
        if (hasOddWidth(&step) || any_of(step.operand_values(), hasOddWidth)) odd.push_back(&step);
    for (Instruction *step : odd) {
      builder_.SetInsertPoint(step);
      if (!hasOddWidth(step)) {
        step->replaceAllUsesWith(useLimbs(*step));
        continue;
      }
      Limbs result = compute(*step);
      if (const unsigned rest = widthOf(step) % 64; rest && !isa<PHINode>(step))
        result.back() = builder_.CreateAnd(result.back(), maskTrailingOnes<uint64_t>(rest));
      limbs_[step] = result;
    }
    for (Instruction *step : odd)
      if (auto *phi = dyn_cast<PHINode>(step))
        for (auto [value, from] : zip(phi->incoming_values(), phi->blocks()))
          for (auto [twin, limb] : zip(of(phi), of(value))) cast<PHINode>(twin)->addIncoming(limb, from);
    for (Instruction *step : odd) replaceAndErase(*step, PoisonValue::get(step->getType()));
  }

private:
  static unsigned widthOf(const Value *value) { return value->getType()->getIntegerBitWidth(); }
  static unsigned countOf(const Value *value) { return divideCeil(widthOf(value), 64); }

  Limbs of(Value *value) {
    if (!hasOddWidth(value)) return {builder_.CreateZExt(value, builder_.getInt64Ty())};
    if (!isa<Constant>(value)) return limbs_.at(value);
    const APInt bits =
        (isa<ConstantInt>(value) ? cast<ConstantInt>(value)->getValue() : APInt(1, 0)).zext(countOf(value) * 64);
    return map_to_vector<2>(seq(countOf(value)), [&](unsigned index) -> Value * {
      return builder_.getInt(bits.extractBits(64, index * 64));
    });
  }

  /// As `count` limbs, each of which is full.
  Limbs extend(Value *value, unsigned count, bool isSigned) {
    Limbs limbs = of(value);
    const unsigned spare = limbs.size() * 64 - widthOf(value);
    if (isSigned) limbs.back() = builder_.CreateAShr(builder_.CreateShl(limbs.back(), spare), spare);
    limbs.resize(count, isSigned ? builder_.CreateAShr(limbs.back(), 63) : builder_.getInt64(0));
    return limbs;
  }

  Value *useLimbs(Instruction &step) {
    Value *source = step.getOperand(0);
    if (auto *test = dyn_cast<ICmpInst>(&step)) {
      const Limbs left = extend(source, countOf(source), test->isSigned()),
                  right = extend(step.getOperand(1), left.size(), test->isSigned());
      Value *result = nullptr;
      for (auto [index, a, b] : enumerate(left, right)) {
        Value *own =
            builder_.CreateICmp(index + 1 == left.size() ? test->getPredicate() : test->getUnsignedPredicate(), a, b);
        result = result ? builder_.CreateSelect(builder_.CreateICmpEQ(a, b), result, own) : own;
      }
      return result;
    }
    Value *low =
        hasOddWidth(source) ? extend(source, countOf(source), isa<SExtInst, SIToFPInst>(step)).front() : nullptr;
    if (isa<TruncInst, ZExtInst, SExtInst>(step)) return builder_.CreateTrunc(low, step.getType());
    if (!isa<UIToFPInst, SIToFPInst>(step) || countOf(source) > 1) refuse(step);
    return builder_.CreateCast(cast<CastInst>(step).getOpcode(), low, step.getType());
  }

  Limbs compute(Instruction &step) {
    const unsigned count = countOf(&step), opcode = step.getOpcode();
    auto each = [&](auto make) {
      return map_to_vector<2>(seq(count), [&](unsigned index) -> Value * { return make(index); });
    };
    if (isa<PHINode>(step)) return each([&](unsigned) { return builder_.CreatePHI(builder_.getInt64Ty(), 2); });
    Value *first = step.getOperand(0);
    if (isa<TruncInst, ZExtInst, SExtInst, FreezeInst>(step)) return extend(first, count, isa<SExtInst>(step));
    if (isa<SelectInst>(step))
      return each([&](unsigned index) {
        return builder_.CreateSelect(first, of(step.getOperand(1))[index], of(step.getOperand(2))[index]);
      });
    if (isa<FPToSIInst, FPToUIInst>(step) && count == 1)
      return {builder_.CreateCast(cast<CastInst>(step).getOpcode(), first, builder_.getInt64Ty())};
    if (!isa<BinaryOperator>(step)) refuse(step);

    const bool isSigned = opcode == Instruction::AShr || opcode == Instruction::SDiv;
    const Limbs a = extend(first, count, isSigned), b = extend(step.getOperand(1), count, opcode == Instruction::SDiv);
    if (count == 1 || step.isBitwiseLogicOp())
      return each([&](unsigned index) {
        return builder_.CreateBinOp(cast<BinaryOperator>(step).getOpcode(), a[index], b[index]);
      });
    if (step.isShift()) return shift(a, b.front(), opcode);
    if (opcode == Instruction::Add) return add(a, b, builder_.getFalse());
    if (opcode == Instruction::Sub)
      return add(a, each([&](unsigned index) { return builder_.CreateNot(b[index]); }), builder_.getTrue());
    if (opcode != Instruction::Mul) refuse(step);
    return multiply(a, b);
  }

  Limbs add(const Limbs &a, const Limbs &b, Value *carry) {
    Limbs sum;
    for (auto [left, right] : zip(a, b)) {
      sum.push_back(builder_.CreateAdd(builder_.CreateAdd(left, right), builder_.CreateZExt(carry, left->getType())));
      carry = builder_.CreateSelect(carry, builder_.CreateICmpULE(sum.back(), left),
                                    builder_.CreateICmpULT(sum.back(), left));
    }
    return sum;
  }

  Value *highProduct(Value *a, Value *b) {
    auto low = [&](Value *value) { return builder_.CreateAnd(value, UINT32_MAX); };
    auto high = [&](Value *value) { return builder_.CreateLShr(value, 32); };
    Value *middle = builder_.CreateAdd(builder_.CreateMul(high(a), low(b)), high(builder_.CreateMul(low(a), low(b))));
    Value *other = builder_.CreateAdd(builder_.CreateMul(low(a), high(b)), low(middle));
    return builder_.CreateAdd(builder_.CreateAdd(builder_.CreateMul(high(a), high(b)), high(middle)), high(other));
  }

  Limbs multiply(const Limbs &a, const Limbs &b) {
    Limbs product(a.size(), builder_.getInt64(0));
    for (size_t i = 0; i < a.size(); ++i)
      for (size_t j = 0; i + j < a.size(); ++j) {
        Limbs term(a.size(), builder_.getInt64(0));
        term[i + j] = builder_.CreateMul(a[i], b[j]);
        if (i + j + 1 < a.size()) term[i + j + 1] = highProduct(a[i], b[j]);
        product = add(product, term, builder_.getFalse());
      }
    return product;
  }

  /// By whole limbs, and then by the bits that are left.
  Limbs shift(const Limbs &a, Value *amount, unsigned opcode) {
    const bool isLeft = opcode == Instruction::Shl;
    const int count = static_cast<int>(a.size()), toward = isLeft ? -1 : 1;
    Value *fill = opcode == Instruction::AShr ? builder_.CreateAShr(a.back(), 63) : builder_.getInt64(0);
    Value *whole = builder_.CreateLShr(amount, 6), *bits = builder_.CreateAnd(amount, 63),
          *rest = builder_.CreateXor(bits, 63);
    auto moved = [&](int index) {
      if (auto *known = dyn_cast<ConstantInt>(whole)) {
        const int64_t from = index + toward * known->getSExtValue();
        return from >= 0 && from < count ? a[from] : fill;
      }
      Value *limb = fill;
      for (int from = index; from >= 0 && from < count; from += toward)
        limb = builder_.CreateSelect(builder_.CreateICmpEQ(whole, builder_.getInt64(std::abs(from - index))), a[from],
                                     limb);
      return limb;
    };
    return map_to_vector<2>(seq(count), [&](int index) {
      Value *own = moved(index), *next = moved(index + toward);
      return isLeft ? builder_.CreateOr(builder_.CreateShl(own, bits),
                                        builder_.CreateLShr(builder_.CreateLShr(next, 1), rest))
                    : builder_.CreateOr(builder_.CreateLShr(own, bits),
                                        builder_.CreateShl(builder_.CreateShl(next, 1), rest));
    });
  }

  IRBuilder<> builder_;
  DenseMap<Value *, Limbs> limbs_;
};

} // namespace

void legalizeIntegerWidths(Function &entry) {
  EliminateUnreachableBlocks(entry);
  WidthLegalizer(entry.getContext()).run(entry);
}

} // namespace weftc
