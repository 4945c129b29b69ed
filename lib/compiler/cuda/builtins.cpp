#include "compiler/cuda/builtins.h"

#include "compiler/common/angles.h"
#include "compiler/common/builtin_library.h"
#include "compiler/common/ir.h"
#include "compiler/common/math_options.h"
#include "compiler/cuda/warps.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/Support/Regex.h>

#include <numbers>

using namespace llvm;

namespace weftc {
namespace {

/// Makes the program call another built-in of the same type. `pattern` has a group for what stays of the name, and one
/// for the parameters. The library's own calls keep their accuracy, since it is not linked yet.
void redirect(Module &module, const Regex &pattern, StringRef prefix) {
  SmallVector<StringRef> parts;
  for (Function *function : to_vector(make_pointer_range(module))) {
    if (!function->isDeclaration() || !pattern.match(function->getName(), &parts)) continue;
    std::string name = ("_Z" + Twine(prefix.size() + parts[1].size()) + prefix + parts[1] + parts[2]).str();
    if (Function *existing = module.getFunction(name)) {
      function->replaceAllUsesWith(existing);
      function->eraseFromParent();
    } else {
      function->setName(name);
    }
  }
}

/// Clang marks a division that may be off by the 2.5 ULP that OpenCL allows. It comes before the library is linked.
void approximateDivisions(Module &module, bool flushes) {
  const Intrinsic::ID divide = flushes ? Intrinsic::nvvm_div_full_ftz : Intrinsic::nvvm_div_full;
  for (Function *function : to_vector(make_pointer_range(module.getFunctionDefs())))
    for (BinaryOperator *step : instructionsOf<BinaryOperator>(*function)) {
      if (step->getOpcode() != Instruction::FDiv || !step->getType()->getScalarType()->isFloatTy() ||
          !step->hasMetadata(LLVMContext::MD_fpmath) || step->hasAllowReciprocal())
        continue;
      IRBuilder<> builder(step);
      Value *x = step->getOperand(0), *y = step->getOperand(1), *result = PoisonValue::get(step->getType());
      if (!step->getType()->isVectorTy())
        result = builder.CreateIntrinsic(divide, {x, y});
      else
        for (uint64_t index : seq(lengthOf(step)))
          result =
              builder.CreateInsertElement(result,
                                          builder.CreateIntrinsic(divide, {builder.CreateExtractElement(x, index),
                                                                           builder.CreateExtractElement(y, index)}),
                                          index);
      replaceAndErase(*step, result);
    }
}

/// Writes the bodies of built-ins. The vector overloads call the scalar ones.
class InstructionBodies {
public:
  InstructionBodies(const weft::CudaTarget &target, Module &module)
      : target_(target), flushes_(mayFlushDenormals(module)), isRelaxed_(hasUnsafeMath(module)),
        builder_(module.getContext()) {}

  void replace(Function &builtin) {
    auto *body = BasicBlock::Create(builtin.getContext(), "", &builtin);
    builder_.SetInsertPoint(body);
    SmallVector<Value *> arguments(make_pointer_range(builtin.args()));
    Value *result = compute(builtin.getName(), arguments);
    if (!result) return void(body->eraseFromParent());
    builder_.CreateRet(result->getType()->isVoidTy() ? nullptr : result);
    body->removeFromParent();
    builtin.deleteBody();
    body->insertInto(&builtin);
  }

private:
  /// Null, with nothing built, for a built-in that keeps the library's body.
  Value *compute(StringRef name, ArrayRef<Value *> arguments) {
    static const Regex halfProducts("^_Z3(fma|mad)(Dv[0-9]+_)?Dh");
    if (halfProducts.match(name)) return builder_.CreateIntrinsic(arguments[0]->getType(), Intrinsic::fma, arguments);
    if (name.starts_with("_Z20__weft_write_surface")) return writeSurface(arguments[0], arguments[1], arguments[2]);
    if (Value *result = specialFunction(name, arguments)) return result;
    if (Value *result = dotProduct(name, arguments)) return result;
    return target_.architecture >= 80 ? warpReduction(name, arguments) : nullptr;
  }

  /// The PTX manual puts rsqrt.approx, ex2.approx and div.full within 2 ULP, denormals included.
  Value *specialFunction(StringRef name, ArrayRef<Value *> x) {
    using namespace Intrinsic;
    using std::numbers::ln2, std::numbers::log10e;
    if (name == "_Z5rsqrtf") return unit(nvvm_rsqrt_approx_f, nvvm_rsqrt_approx_ftz_f, x);
    if (name == "_Z4exp2f" || name == "_Z11native_exp2f") return exp2(x[0]);
    if (name == "_Z3expf") return exp(x[0]);
    // LLVM would move its own square root out of `if (x >= 0)`, and a negative argument takes a slow path.
    if (name == "_Z4sqrtf") return unit(nvvm_sqrt_rn_f, nvvm_sqrt_rn_ftz_f, x);
    if (name == "_Z11native_sqrtf") return unit(nvvm_sqrt_approx_f, nvvm_sqrt_approx_ftz_f, x);
    if (name == "_Z11native_log2f") return log2(x[0]);
    if (name == "_Z10native_logf") return builder_.CreateFMul(log2(x[0]), real(ln2));
    if (name == "_Z12native_log10f") return builder_.CreateFMul(log2(x[0]), real(ln2 * log10e));
    if (name == "_Z11native_powrff") return exp2(builder_.CreateFMul(x[1], log2(x[0])));
    if (name == "_Z10native_sinf") return sin(x[0]);
    if (name == "_Z10native_cosf") return cos(x[0]);
    if (name == "_Z10native_tanf") return divide(sin(x[0]), cos(x[0]));
    if (name == "_Z11native_tanhf" && target_.architecture >= 75) {
      FastMathFlags approximate;
      approximate.setApproxFunc();
      return builder_.CreateUnaryIntrinsic(Intrinsic::tanh, x[0], approximate);
    }
    if (name == "_Z12native_recipf") return divide(real(1), x[0]);
    if (name == "_Z13native_divideff") return divide(x[0], x[1]);
    return nullptr;
  }

  Value *unit(Intrinsic::ID keeping, Intrinsic::ID flushing, ArrayRef<Value *> arguments) {
    return builder_.CreateIntrinsic(builder_.getFloatTy(), flushes_ ? flushing : keeping, arguments);
  }
  Value *real(double value) { return ConstantFP::get(builder_.getFloatTy(), static_cast<float>(value)); }
  Value *exp2(Value *x) { return unit(Intrinsic::nvvm_ex2_approx, Intrinsic::nvvm_ex2_approx_ftz, x); }
  Value *log2(Value *x) { return unit(Intrinsic::nvvm_lg2_approx_f, Intrinsic::nvvm_lg2_approx_ftz_f, x); }
  /// Relaxed math has a bound only between -pi and pi.
  Value *angle(Value *x) { return isRelaxed_ ? x : withinOneTurn(builder_, x); }
  Value *sin(Value *x) { return unit(Intrinsic::nvvm_sin_approx_f, Intrinsic::nvvm_sin_approx_ftz_f, angle(x)); }
  Value *cos(Value *x) { return unit(Intrinsic::nvvm_cos_approx_f, Intrinsic::nvvm_cos_approx_ftz_f, angle(x)); }
  Value *divide(Value *x, Value *y) { return unit(Intrinsic::nvvm_div_full, Intrinsic::nvvm_div_full_ftz, {x, y}); }

  /// 2^n times 2 to the rest, where n is the exponent of a normal number. Rounding the rest adds under 1 ULP.
  Value *exp(Value *x) {
    using std::numbers::log2e;
    constexpr double shifter = 0x1.8p23 + 127, log2eHigh = static_cast<float>(log2e);
    Value *power = builder_.CreateFMul(x, real(log2e));
    Value *shifted =
        builder_.CreateFAdd(builder_.CreateMinNum(builder_.CreateMaxNum(power, real(-126)), real(127)), real(shifter));
    Value *rest = builder_.CreateFMA(x, real(log2eHigh), builder_.CreateFSub(real(shifter), shifted));
    rest = builder_.CreateFMA(x, real(log2e - log2eHigh), rest);
    Value *scale = builder_.CreateShl(builder_.CreateBitCast(shifted, builder_.getInt32Ty()), 23);
    return builder_.CreateFMul(builder_.CreateIntrinsic(x->getType(), Intrinsic::nvvm_ex2_approx_ftz, rest),
                               builder_.CreateBitCast(scale, x->getType()));
  }

  Value *dotProduct(StringRef name, ArrayRef<Value *> vectors) {
    for (auto [builtin, instruction] : {std::pair{"_Z3dotDv4_hS_", Intrinsic::nvvm_idp4a_u_u},
                                        {"_Z3dotDv4_cS_", Intrinsic::nvvm_idp4a_s_s},
                                        {"_Z3dotDv4_hDv4_c", Intrinsic::nvvm_idp4a_u_s},
                                        {"_Z3dotDv4_cDv4_h", Intrinsic::nvvm_idp4a_s_u}}) {
      if (name != builtin) continue;
      Type *word = builder_.getInt32Ty();
      return builder_.CreateIntrinsic(
          word, instruction,
          {builder_.CreateBitCast(vectors[0], word), builder_.CreateBitCast(vectors[1], word), builder_.getInt32(0)});
    }
    return nullptr;
  }

  /// `sust` counts bytes along a row, and takes a byte in 16 bits.
  Value *writeSurface(Value *surface, Value *position, Value *texel) {
    using namespace Intrinsic;
    constexpr std::array bySize{nvvm_sust_b_3d_i8_trap, nvvm_sust_b_3d_i16_trap, nvvm_sust_b_3d_i32_trap,
                                nvvm_sust_b_3d_v2i32_trap, nvvm_sust_b_3d_v4i32_trap};
    const unsigned log2Bytes = Log2_32(texel->getType()->getPrimitiveSizeInBits() / 8);
    SmallVector<Value *> operands{surface};
    for (uint64_t axis = 0; axis < 3; ++axis) operands.push_back(builder_.CreateExtractElement(position, axis));
    operands[1] = builder_.CreateShl(operands[1], log2Bytes);
    if (!texel->getType()->isVectorTy())
      operands.push_back(log2Bytes ? texel : builder_.CreateZExt(texel, builder_.getInt16Ty()));
    else
      for (uint64_t word : seq(lengthOf(texel))) operands.push_back(builder_.CreateExtractElement(texel, word));
    return builder_.CreateIntrinsic(bySize.at(log2Bytes), operands);
  }

  Value *warpReduction(StringRef name, ArrayRef<Value *> arguments) {
    using namespace Intrinsic;
    name = name.split("sub_group_non_uniform_reduce_").second;
    bool isSigned = name.consume_back("i");
    if (!isSigned && !name.consume_back("j")) return nullptr;
    for (auto [operation, instruction] : {std::pair{"add", nvvm_redux_sync_add},
                                          {"min", isSigned ? nvvm_redux_sync_min : nvvm_redux_sync_umin},
                                          {"max", isSigned ? nvvm_redux_sync_max : nvvm_redux_sync_umax},
                                          {"and", nvvm_redux_sync_and},
                                          {"or", nvvm_redux_sync_or},
                                          {"xor", nvvm_redux_sync_xor}})
      if (name == operation) return createWarpReduction(builder_, instruction, arguments[0]);
    return nullptr;
  }

  const weft::CudaTarget &target_;
  const bool flushes_, isRelaxed_;
  IRBuilder<> builder_;
};

} // namespace

void linkCudaBuiltins(Module &module, const weft::CudaTarget &target) {
  static const Regex relaxed("^_Z[345](sin|cos|tanh?|exp|exp2|exp10|log|log2|log10|powr?|sqrt)(ff?|Dv[0-9]+_f(S_)?)$");
  static const Regex geometric("^_Z[689](length|distance|normalize)(Dv[234]_f(S_)?)$");
  static const Regex bulky("^_Z[345](log|log2|log10|pow|tanh)(ff?|Dv[0-9]+_f(S_)?)$");
  static const Regex collective("^_Z[0-9]+work(_group_[a-z_]+_add|_group_[a-z_]+_min|_group_[a-z_]+_max)([ijlmfd])$");
  InstructionBodies bodies(target, module);
  if (hasUnsafeMath(module)) {
    redirect(module, relaxed, "native_");
    redirect(module, geometric, "fast_");
  }
  approximateDivisions(module, mayFlushDenormals(module));
  redirect(module, bulky, "compact_");
  redirect(module, collective, "warp");
  linkBuiltins(module);
  for (Function *function : to_vector(make_pointer_range(module.getFunctionDefs())))
    if (isBuiltin(function->getName())) bodies.replace(*function);
}

} // namespace weftc
