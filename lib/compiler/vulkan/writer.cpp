#include "compiler/vulkan/writer.h"

#include "compiler/spirv/words.h"
#include "compiler/vulkan/primitives.h"
#include "compiler/vulkan/refusal.h"
#include "compiler/vulkan/shader_module.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SmallVectorExtras.h>

using namespace llvm;

namespace weftc {
namespace {

using Operands = SmallVector<uint32_t, 6>;

/// By LLVM's opcode, for numbers.
const std::map<unsigned, spv::Op> arithmeticOpcodes{{Instruction::Add, spv::OpIAdd},
                                                    {Instruction::Sub, spv::OpISub},
                                                    {Instruction::Mul, spv::OpIMul},
                                                    {Instruction::UDiv, spv::OpUDiv},
                                                    {Instruction::SDiv, spv::OpSDiv},
                                                    {Instruction::URem, spv::OpUMod},
                                                    {Instruction::Shl, spv::OpShiftLeftLogical},
                                                    {Instruction::LShr, spv::OpShiftRightLogical},
                                                    {Instruction::AShr, spv::OpShiftRightArithmetic},
                                                    {Instruction::And, spv::OpBitwiseAnd},
                                                    {Instruction::Or, spv::OpBitwiseOr},
                                                    {Instruction::Xor, spv::OpBitwiseXor},
                                                    {Instruction::FAdd, spv::OpFAdd},
                                                    {Instruction::FSub, spv::OpFSub},
                                                    {Instruction::FMul, spv::OpFMul},
                                                    {Instruction::FDiv, spv::OpFDiv},
                                                    {Instruction::FNeg, spv::OpFNegate},
                                                    {Instruction::Trunc, spv::OpUConvert},
                                                    {Instruction::ZExt, spv::OpUConvert},
                                                    {Instruction::SExt, spv::OpSConvert},
                                                    {Instruction::FPTrunc, spv::OpFConvert},
                                                    {Instruction::FPExt, spv::OpFConvert},
                                                    {Instruction::FPToUI, spv::OpConvertFToU},
                                                    {Instruction::FPToSI, spv::OpConvertFToS},
                                                    {Instruction::UIToFP, spv::OpConvertUToF},
                                                    {Instruction::SIToFP, spv::OpConvertSToF},
                                                    {Instruction::BitCast, spv::OpBitcast},
                                                    {Instruction::Select, spv::OpSelect},
                                                    {Instruction::Freeze, spv::OpCopyObject},
                                                    {Instruction::ExtractElement, spv::OpVectorExtractDynamic}};

/// For Booleans.
const std::map<unsigned, spv::Op> logicalOpcodes{
    {Instruction::And, spv::OpLogicalAnd},      {Instruction::Mul, spv::OpLogicalAnd},
    {Instruction::Or, spv::OpLogicalOr},        {Instruction::Xor, spv::OpLogicalNotEqual},
    {Instruction::Add, spv::OpLogicalNotEqual}, {Instruction::Sub, spv::OpLogicalNotEqual},
    {Instruction::Select, spv::OpSelect},       {Instruction::Freeze, spv::OpCopyObject}};

const std::map<unsigned, spv::Op> comparisonOpcodes{{CmpInst::ICMP_EQ, spv::OpIEqual},
                                                    {CmpInst::ICMP_NE, spv::OpINotEqual},
                                                    {CmpInst::ICMP_UGT, spv::OpUGreaterThan},
                                                    {CmpInst::ICMP_UGE, spv::OpUGreaterThanEqual},
                                                    {CmpInst::ICMP_ULT, spv::OpULessThan},
                                                    {CmpInst::ICMP_ULE, spv::OpULessThanEqual},
                                                    {CmpInst::ICMP_SGT, spv::OpSGreaterThan},
                                                    {CmpInst::ICMP_SGE, spv::OpSGreaterThanEqual},
                                                    {CmpInst::ICMP_SLT, spv::OpSLessThan},
                                                    {CmpInst::ICMP_SLE, spv::OpSLessThanEqual},
                                                    {CmpInst::FCMP_OEQ, spv::OpFOrdEqual},
                                                    {CmpInst::FCMP_ONE, spv::OpFOrdNotEqual},
                                                    {CmpInst::FCMP_OGT, spv::OpFOrdGreaterThan},
                                                    {CmpInst::FCMP_OGE, spv::OpFOrdGreaterThanEqual},
                                                    {CmpInst::FCMP_OLT, spv::OpFOrdLessThan},
                                                    {CmpInst::FCMP_OLE, spv::OpFOrdLessThanEqual},
                                                    {CmpInst::FCMP_UEQ, spv::OpFUnordEqual},
                                                    {CmpInst::FCMP_UNE, spv::OpFUnordNotEqual},
                                                    {CmpInst::FCMP_UGT, spv::OpFUnordGreaterThan},
                                                    {CmpInst::FCMP_UGE, spv::OpFUnordGreaterThanEqual},
                                                    {CmpInst::FCMP_ULT, spv::OpFUnordLessThan},
                                                    {CmpInst::FCMP_ULE, spv::OpFUnordLessThanEqual}};

class ShaderWriter {
public:
  ShaderWriter(LLVMContext &context, const Merges &merges, MemorySizes memory)
      : module_(context, memory), merges_(merges), types_(context) {}

  std::vector<uint32_t> run(Function &entry, const weft::VulkanTarget &target) {
    for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&entry)) {
      if (!block->isEntryBlock()) appendInstruction(body_, spv::OpLabel, idOf(block));
      for (Instruction &step : *block) {
        current_ = &step;
        step.isTerminator() ? writeBranch(step) : write(step);
      }
    }
    return module_.finish(idOf(&entry.front()), body_, target);
  }

private:
  uint32_t typeOf(Type *type) {
    const uint32_t id = module_.type(type);
    if (!id) refuse(*current_);
    return id;
  }

  uint32_t idOf(Value *value) {
    if (!isa<Constant>(value)) {
      uint32_t &id = ids_[value];
      return id ? id : id = module_.newId();
    }
    Type *type = value->getType();
    if (!module_.type(type) || type->isVectorTy() || !isa<ConstantInt, ConstantFP, UndefValue>(value))
      refuse(*current_);
    if (isa<UndefValue>(value)) return isa<PHINode>(current_) ? module_.undefined(type) : module_.constant(type, 0);
    return module_.constant(type, isa<ConstantInt>(value)
                                      ? cast<ConstantInt>(value)->getZExtValue()
                                      : cast<ConstantFP>(value)->getValue().bitcastToAPInt().getZExtValue());
  }

  Operands idsOf(iterator_range<Use *> values) {
    return map_to_vector<6>(values, [&](Value *value) { return idOf(value); });
  }

  /// Returns its id, which is new unless one is given.
  uint32_t emit(spv::Op opcode, uint32_t type, ArrayRef<uint32_t> operands, uint32_t id = 0) {
    Operands all{type, id ? id : module_.newId()};
    append_range(all, operands);
    appendInstruction(body_, opcode, all);
    return all[1];
  }

  /// The instruction that gives the current one's result, if it has any.
  void define(spv::Op opcode, ArrayRef<uint32_t> operands) {
    if (current_->getType()->isVoidTy()) return appendInstruction(body_, opcode, operands);
    emit(opcode, typeOf(current_->getType()), operands, idOf(current_));
  }

  /// Keeps the GPU's compiler from rearranging the arithmetic.
  void keepExact() {
    const auto *real = dyn_cast<FPMathOperator>(current_);
    if ((current_->getType()->isFloatingPointTy() || isa<FPToSIInst, FPToUIInst>(current_)) &&
        !(real && real->hasAllowReassoc()))
      module_.decorate(idOf(current_), {spv::DecorationNoContraction});
  }

  void writeBranch(Instruction &end) {
    if (auto found = merges_.find(end.getParent()); found != merges_.end() && found->second.latch)
      appendInstruction(body_, spv::OpLoopMerge, {idOf(found->second.end), idOf(found->second.latch), 0});
    else if (found != merges_.end())
      appendInstruction(body_, spv::OpSelectionMerge, {idOf(found->second.end), 0});
    if (isa<ReturnInst>(end)) return define(spv::OpReturn, {});
    auto &branch = cast<BranchInst>(end);
    if (branch.isUnconditional()) return define(spv::OpBranch, idOf(branch.getSuccessor(0)));
    define(spv::OpBranchConditional,
           {idOf(branch.getCondition()), idOf(branch.getSuccessor(0)), idOf(branch.getSuccessor(1))});
  }

  void write(Instruction &step) {
    if (auto *call = dyn_cast<CallInst>(&step)) return writeOperation(*call);
    if (auto *test = dyn_cast<CmpInst>(&step)) return writeComparison(*test);
    if (auto *phi = dyn_cast<PHINode>(&step)) {
      Operands pairs;
      for (auto [value, from] : zip(phi->incoming_values(), phi->blocks())) pairs.append({idOf(value), idOf(from)});
      return define(spv::OpPhi, pairs);
    }
    Type *type = step.getType(), *source = step.getOperand(0)->getType();
    if (isa<CastInst>(step) && source->isIntegerTy(1)) return writeFromBoolean(cast<CastInst>(step));
    if (isa<TruncInst>(step) && type->isIntegerTy(1))
      return define(spv::OpINotEqual,
                    {emit(spv::OpBitwiseAnd, typeOf(source), {idOf(step.getOperand(0)), module_.constant(source, 1)}),
                     module_.constant(source, 0)});
    if (auto *element = isa<ExtractElementInst>(step) ? dyn_cast<ConstantInt>(step.getOperand(1)) : nullptr)
      return define(spv::OpCompositeExtract,
                    {idOf(step.getOperand(0)), static_cast<uint32_t>(element->getZExtValue())});
    const auto &opcodes = type->isIntegerTy(1) ? logicalOpcodes : arithmeticOpcodes;
    if (!opcodes.contains(step.getOpcode())) refuse(step);
    define(opcodes.at(step.getOpcode()), idsOf(step.operands()));
    if (isa<BinaryOperator, UnaryOperator, CastInst>(step) && !isa<BitCastInst>(step)) keepExact();
  }

  void writeFromBoolean(CastInst &conversion) {
    auto convert = [&](bool value) {
      return idOf(types_.CreateCast(conversion.getOpcode(), types_.getInt1(value), conversion.getType()));
    };
    define(spv::OpSelect, {idOf(conversion.getOperand(0)), convert(true), convert(false)});
  }

  void writeComparison(CmpInst &test) {
    Operands sides = idsOf(test.operands());
    const uint32_t boolean = typeOf(test.getType());
    if (test.getOperand(0)->getType()->isIntegerTy(1))
      for (uint32_t &side : sides)
        side = emit(spv::OpSelect, typeOf(types_.getInt32Ty()),
                    {side, module_.word(test.isSigned() ? ~0U : 1), module_.word(0)});
    if (comparisonOpcodes.contains(test.getPredicate()))
      return define(comparisonOpcodes.at(test.getPredicate()), sides);
    if (test.getPredicate() != CmpInst::FCMP_UNO && test.getPredicate() != CmpInst::FCMP_ORD) refuse(test);
    const uint32_t isUnordered =
        emit(spv::OpLogicalOr, boolean, {emit(spv::OpIsNan, boolean, sides[0]), emit(spv::OpIsNan, boolean, sides[1])});
    define(test.getPredicate() == CmpInst::FCMP_UNO ? spv::OpCopyObject : spv::OpLogicalNot, isUnordered);
  }

  void writeOperation(CallInst &call) {
    using enum ShaderOperation::Kind;
    const std::optional<ShaderOperation> operation = ShaderOperation::of(call);
    if (!operation) refuse(call);
    const uint32_t code = operation->code;
    Operands operands = idsOf(call.args());
    switch (operation->kind) {
    case Input:
      if (code == spv::BuiltInWorkgroupSize) return define(spv::OpCopyObject, module_.groupSize());
      return define(spv::OpLoad, module_.input(static_cast<spv::BuiltIn>(code), call.getType()));
    case Pushed:
      return define(spv::OpLoad,
                    emit(spv::OpAccessChain, module_.pointerType(spv::StorageClassPushConstant, typeOf(call.getType())),
                         {module_.pushConstants(), module_.word(0), module_.word(code)}));
    case Extended:
      operands.insert(operands.begin(), {module_.extendedInstructions(), code});
      define(spv::OpExtInst, operands);
      return keepExact();
    case Access: return writeAccess(call, *operation, operands);
    case Group:
      if (code == spv::OpGroupNonUniformBallot) module_.require(spv::CapabilityGroupNonUniformBallot);
      if (code == spv::OpGroupNonUniformShuffle) module_.require(spv::CapabilityGroupNonUniformShuffle);
      [[fallthrough]];
    case Pure: define(static_cast<spv::Op>(code), operands);
    }
  }

  void writeAccess(CallInst &call, const ShaderOperation &access, Operands operands) {
    const auto opcode = static_cast<spv::Op>(access.code);
    const bool isAtomic = opcode != spv::OpLoad && opcode != spv::OpStore;
    Type *object = (opcode == spv::OpStore         ? call.getArgOperand(1)
                    : opcode == spv::OpAtomicStore ? call.getArgOperand(3)
                                                   : &call)
                       ->getType();
    const unsigned bits = object->getIntegerBitWidth();
    if (isAtomic && bits == 64) module_.require(spv::CapabilityInt64Atomics);
    if (bits < 32)
      module_.require(bits == 8 ? spv::CapabilityStorageBuffer8BitAccess : spv::CapabilityStorageBuffer16BitAccess);

    auto pointer = [&](spv::StorageClass storage) { return module_.pointerType(storage, typeOf(object)); };
    uint32_t &address = operands.front();
    if (access.space == LocalSpace)
      address = emit(spv::OpAccessChain, pointer(spv::StorageClassWorkgroup), {module_.localMemory(), address});
    else if (access.space == PrivateSpace)
      address = emit(spv::OpAccessChain, pointer(spv::StorageClassFunction), {module_.privateMemory(), address});
    else
      address = emit(spv::OpConvertUToPtr, pointer(spv::StorageClassPhysicalStorageBuffer), address);
    // These literals come before the scope of a volatile access.
    const size_t place = opcode == spv::OpLoad ? 1 : 2;
    if (access.alignment) operands.insert(operands.begin() + place, access.alignment);
    if (access.memoryAccess) operands.insert(operands.begin() + place, access.memoryAccess);
    define(opcode, operands);
  }

  ShaderModule module_;
  const Merges &merges_;
  IRBuilder<> types_; ///< It only makes types and constants.
  DenseMap<Value *, uint32_t> ids_;
  std::vector<uint32_t> body_;
  Instruction *current_ = nullptr;
};

} // namespace

std::vector<uint32_t> writeShader(Function &entry, const Merges &merges, MemorySizes memory,
                                  const weft::VulkanTarget &target) {
  return ShaderWriter(entry.getContext(), merges, memory).run(entry, target);
}

} // namespace weftc
