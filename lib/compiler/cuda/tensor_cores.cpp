#include "compiler/cuda/tensor_cores.h"

#include "compiler/common/ir.h"

#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace weftc {
namespace {

/// In the source, each fragment is a vector of 32-bit registers.
constexpr unsigned fragmentRegisters = 8;

struct Format {
  StringRef name;
  StringRef shape, type, productType;             ///< As the names of LLVM's intrinsics have them.
  unsigned registers;                             ///< That a fragment of A or B uses.
  Intrinsic::ID round = Intrinsic::not_intrinsic; ///< For each of them, if the tensor cores would cut bits off.

  Intrinsic::ID intrinsic(const Twine &operation) const {
    return Intrinsic::lookupIntrinsicID(("llvm.nvvm.wmma." + shape + "." + operation).str());
  }
};

constexpr std::array<Format, 3> formats{{{"HALF", "m16n16k16", "f16", "f32.f32", 8},
                                         {"BFLOAT", "m16n16k16", "bf16", "bf16", 4},
                                         {"REAL", "m16n16k8", "tf32", "tf32", 4, Intrinsic::nvvm_f2tf32_rna}}};

Value *toFragment(IRBuilder<> &builder, Value *registers, Type *type, Intrinsic::ID round = Intrinsic::not_intrinsic) {
  Value *fragment = Constant::getNullValue(type);
  for (unsigned index = 0; index < registers->getType()->getStructNumElements(); index++) {
    Value *word = builder.CreateExtractValue(registers, index);
    if (round) word = builder.CreateIntrinsic(round, {builder.CreateBitCast(word, builder.getFloatTy())});
    fragment = builder.CreateInsertElement(fragment, builder.CreateBitCast(word, type->getScalarType()), index);
  }
  return fragment;
}

void appendRegisters(IRBuilder<> &builder, SmallVectorImpl<Value *> &arguments, Value *fragment, unsigned count) {
  for (unsigned index = 0; index < count; index++) arguments.push_back(builder.CreateExtractElement(fragment, index));
}

void lowerLoads(Function &entry, const Format &format, StringRef operand, StringRef order) {
  lowerCalls(entry, ("__weft_matrix_load_" + operand + "_" + order + "_" + format.name).str(),
             [&](IRBuilder<> &builder, CallInst &call) {
               const Intrinsic::ID load = format.intrinsic("load." + operand + "." + order + ".stride." + format.type);
               Value *address = call.getArgOperand(0), *stride = call.getArgOperand(1);
               return toFragment(builder, builder.CreateIntrinsic(load, {address->getType()}, {address, stride}),
                                 call.getType(), format.round);
             });
}

void lowerProducts(Function &entry, const Format &format, StringRef orderOfA, StringRef orderOfB) {
  lowerCalls(entry, ("__weft_matrix_multiply_" + orderOfA + "_" + orderOfB + "_" + format.name).str(),
             [&](IRBuilder<> &builder, CallInst &call) {
               SmallVector<Value *> arguments;
               appendRegisters(builder, arguments, call.getArgOperand(0), format.registers);
               appendRegisters(builder, arguments, call.getArgOperand(1), format.registers);
               appendRegisters(builder, arguments, call.getArgOperand(2), fragmentRegisters);
               Function *multiply = Intrinsic::getOrInsertDeclaration(
                   entry.getParent(), format.intrinsic("mma." + orderOfA + "." + orderOfB + "." + format.productType));
               for (auto [argument, parameter] : zip_equal(arguments, multiply->args()))
                 argument = builder.CreateBitCast(argument, parameter.getType());
               return toFragment(builder, builder.CreateCall(multiply, arguments), call.getType());
             });
}

void lowerStores(Function &entry, const Format &format) {
  lowerCalls(entry, ("__weft_matrix_store_" + format.name).str(), [&](IRBuilder<> &builder, CallInst &call) -> Value * {
    SmallVector<Value *> arguments{call.getArgOperand(0)};
    appendRegisters(builder, arguments, call.getArgOperand(1), fragmentRegisters);
    arguments.push_back(call.getArgOperand(2));
    builder.CreateIntrinsic(format.intrinsic("store.d.row.stride.f32"), {arguments[0]->getType()}, arguments);
    return nullptr;
  });
}

} // namespace

void lowerMatrixPrimitives(Function &entry) {
  constexpr StringRef orders[] = {"row", "col"};
  for (const Format &format : formats) {
    for (StringRef order : orders) {
      for (StringRef operand : {"a", "b"}) lowerLoads(entry, format, operand, order);
      for (StringRef orderOfB : orders) lowerProducts(entry, format, order, orderOfB);
    }
    lowerStores(entry, format);
  }
}

} // namespace weftc
