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
  Intrinsic::ID loadA, loadB, multiply, store;
  unsigned registers;                             ///< That a fragment of A or B uses.
  Intrinsic::ID round = Intrinsic::not_intrinsic; ///< For each of them, if the tensor cores would cut bits off.
};

constexpr std::array<Format, 3> formats{
    {{"HALF", Intrinsic::nvvm_wmma_m16n16k16_load_a_f16_col_stride,
      Intrinsic::nvvm_wmma_m16n16k16_load_b_f16_row_stride, Intrinsic::nvvm_wmma_m16n16k16_mma_col_row_f32_f32,
      Intrinsic::nvvm_wmma_m16n16k16_store_d_f32_row_stride, 8},
     {"BFLOAT", Intrinsic::nvvm_wmma_m16n16k16_load_a_bf16_col_stride,
      Intrinsic::nvvm_wmma_m16n16k16_load_b_bf16_row_stride, Intrinsic::nvvm_wmma_m16n16k16_mma_col_row_bf16,
      Intrinsic::nvvm_wmma_m16n16k16_store_d_f32_row_stride, 4},
     {"REAL", Intrinsic::nvvm_wmma_m16n16k8_load_a_tf32_col_stride,
      Intrinsic::nvvm_wmma_m16n16k8_load_b_tf32_row_stride, Intrinsic::nvvm_wmma_m16n16k8_mma_col_row_tf32,
      Intrinsic::nvvm_wmma_m16n16k8_store_d_f32_row_stride, 4, Intrinsic::nvvm_f2tf32_rna}}};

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

void lowerFormat(Function &entry, const Format &format) {
  for (auto [name, load] : {std::pair{"__weft_matrix_load_a_", format.loadA}, {"__weft_matrix_load_b_", format.loadB}})
    lowerCalls(entry, (name + format.name).str(), [&](IRBuilder<> &builder, CallInst &call) {
      Value *address = call.getArgOperand(0), *stride = call.getArgOperand(1);
      return toFragment(builder, builder.CreateIntrinsic(load, {address->getType()}, {address, stride}), call.getType(),
                        format.round);
    });
  lowerCalls(entry, ("__weft_matrix_multiply_" + format.name).str(), [&](IRBuilder<> &builder, CallInst &call) {
    SmallVector<Value *> arguments;
    appendRegisters(builder, arguments, call.getArgOperand(0), format.registers);
    appendRegisters(builder, arguments, call.getArgOperand(1), format.registers);
    appendRegisters(builder, arguments, call.getArgOperand(2), fragmentRegisters);
    Function *multiply = Intrinsic::getOrInsertDeclaration(entry.getParent(), format.multiply);
    for (auto [argument, parameter] : zip_equal(arguments, multiply->args()))
      argument = builder.CreateBitCast(argument, parameter.getType());
    return toFragment(builder, builder.CreateCall(multiply, arguments), call.getType());
  });
  lowerCalls(entry, ("__weft_matrix_store_" + format.name).str(), [&](IRBuilder<> &builder, CallInst &call) -> Value * {
    SmallVector<Value *> arguments{call.getArgOperand(0)};
    appendRegisters(builder, arguments, call.getArgOperand(1), fragmentRegisters);
    arguments.push_back(call.getArgOperand(2));
    builder.CreateIntrinsic(format.store, {arguments[0]->getType()}, arguments);
    return nullptr;
  });
}

} // namespace

void lowerMatrixPrimitives(Function &entry) {
  for (const Format &format : formats) lowerFormat(entry, format);
}

} // namespace weftc
