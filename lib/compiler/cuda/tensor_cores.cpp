#include "compiler/cuda/tensor_cores.h"

#include "compiler/common/ir.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/FormatVariadic.h>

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

/// Inline PTX that reads and writes a register for each of the sums. They are its first operands. LLVM has no
/// intrinsics for these instructions.
Value *updateSums(IRBuilder<> &builder, Value *sums, const Twine &text, ArrayRef<Value *> descriptors = {}) {
  const unsigned count = lengthOf(sums);
  SmallVector<Value *> arguments(descriptors);
  appendRegisters(builder, arguments, sums, count);
  SmallVector<std::string> constraints(count, "=f");
  constraints.append(descriptors.size(), "l");
  for (unsigned index = 0; index < count; index++) constraints.push_back(std::to_string(index));
  constraints.emplace_back("~{memory}");
  Type *results = StructType::get(builder.getContext(), SmallVector<Type *>(count, builder.getFloatTy()));
  auto *type = FunctionType::get(results, map_to_vector(arguments, std::mem_fn(&Value::getType)), false);
  CallInst *call = builder.CreateCall(InlineAsm::get(type, text.str(), join(constraints, ","), true), arguments);
  call->setConvergent();
  return toFragment(builder, call, sums->getType());
}

void lowerWarpgroupProducts(Function &entry, const Format &format) {
  lowerCalls(
      entry, ("__weft_matrix_warpgroup_multiply_" + format.name).str(), [&](IRBuilder<> &builder, CallInst &call) {
        Value *sums = call.getArgOperand(2);
        const unsigned count = lengthOf(sums);
        const auto registers = map_to_vector(seq(count), [](unsigned index) { return "$" + std::to_string(index); });
        auto flag = [&](unsigned index) { return cast<ConstantInt>(call.getArgOperand(index))->getZExtValue(); };
        // The three ones ask for the old sums to be kept, and for neither factor to be negated.
        return updateSums(
            builder, sums,
            formatv("wgmma.mma_async.sync.aligned.m64n{0}k16.f32.{1}.{1} {2}, ${3}, ${4}, 1, 1, 1, {5}, {6};",
                    2 * count, format.type, "{" + join(registers, ", ") + "}", count, count + 1, flag(3), flag(4)),
            {call.getArgOperand(0), call.getArgOperand(1)});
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
    lowerWarpgroupProducts(entry, format);
  }
  lowerCalls(entry, "__weft_matrix_warpgroup_wait", [](IRBuilder<> &builder, CallInst &call) {
    return updateSums(builder, call.getArgOperand(0), "wgmma.wait_group.sync.aligned 0;");
  });
}

bool usesWarpgroups(const Module &module) {
  return any_of(module, [](const Function &function) {
    return any_of(instructions(function), [](const Instruction &instruction) {
      const auto *call = dyn_cast<CallInst>(&instruction);
      return call && call->isInlineAsm() &&
             cast<InlineAsm>(call->getCalledOperand())->getAsmString().contains("wgmma.");
    });
  });
}

} // namespace weftc
