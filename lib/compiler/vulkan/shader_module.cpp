#include "compiler/vulkan/shader_module.h"

#include "binary/vulkan_abi.h"
#include "compiler/spirv/words.h"

using namespace llvm;

namespace weftc {

ShaderModule::ShaderModule(LLVMContext &context, MemorySizes memory) : context_(context), memory_(memory) {
  capabilities_ = {spv::CapabilityShader, spv::CapabilityVulkanMemoryModel,
                   spv::CapabilityPhysicalStorageBufferAddresses};
  const std::array sides{specializationConstant(0), specializationConstant(1), specializationConstant(2)};
  groupSize_ = declare(spv::OpSpecConstantComposite,
                       {type(FixedVectorType::get(Type::getInt32Ty(context), 3)), sides[0], sides[1], sides[2]}, true);
  decorate(groupSize_, {spv::DecorationBuiltIn, spv::BuiltInWorkgroupSize});
}

void ShaderModule::decorate(uint32_t id, Words decoration) {
  SmallVector<uint32_t> operands{id};
  append_range(operands, decoration);
  appendInstruction(decorations_, spv::OpDecorate, operands);
}

uint32_t ShaderModule::declare(spv::Op opcode, Words operands, bool hasType) {
  std::vector<uint32_t> key = operands.vec();
  key.push_back(opcode);
  uint32_t &id = declared_[key];
  if (id) return id;
  key.pop_back();
  key.insert(key.begin() + hasType, id = newId());
  appendInstruction(declarations_, opcode, key);
  return id;
}

uint32_t ShaderModule::type(Type *type) {
  const uint32_t bits = type->getScalarSizeInBits();
  if (type->isVoidTy()) return declare(spv::OpTypeVoid, {});
  if (type->isIntegerTy(1)) return declare(spv::OpTypeBool, {});
  if (auto *vector = dyn_cast<FixedVectorType>(type))
    return vector->getNumElements() > 4
               ? 0
               : declare(spv::OpTypeVector, {this->type(vector->getElementType()), vector->getNumElements()});
  if (type->isHalfTy() || type->isFloatTy() || type->isDoubleTy()) {
    if (bits != 32) require(bits == 16 ? spv::CapabilityFloat16 : spv::CapabilityFloat64);
    return declare(spv::OpTypeFloat, {bits});
  }
  if (!type->isIntegerTy()) return 0;
  if (bits != 32) require(bits == 8 ? spv::CapabilityInt8 : bits == 16 ? spv::CapabilityInt16 : spv::CapabilityInt64);
  return declare(spv::OpTypeInt, {bits, 0});
}

uint32_t ShaderModule::constant(Type *of, uint64_t bits) {
  if (of->isIntegerTy(1)) return declare(bits ? spv::OpConstantTrue : spv::OpConstantFalse, {type(of)}, true);
  const std::array operands{type(of), Lo_32(bits), Hi_32(bits)};
  return declare(spv::OpConstant, ArrayRef(operands).drop_back(of->getScalarSizeInBits() <= 32), true);
}

uint32_t ShaderModule::specializationConstant(uint32_t number) {
  const uint32_t of = type(Type::getInt32Ty(context_)), id = newId();
  appendInstruction(declarations_, spv::OpSpecConstant, {of, id, 1});
  decorate(id, {spv::DecorationSpecId, number});
  return id;
}

uint32_t ShaderModule::variable(spv::StorageClass storage, uint32_t of) {
  const uint32_t pointer = pointerType(storage, of), id = newId();
  const bool isOwn = storage == spv::StorageClassFunction;
  appendInstruction(isOwn ? privateVariable_ : declarations_, spv::OpVariable, {pointer, id, storage});
  if (!isOwn) interface_.push_back(id);
  return id;
}

uint32_t ShaderModule::input(spv::BuiltIn which, Type *of) {
  uint32_t &id = inputs_[which];
  if (!id) decorate(id = variable(spv::StorageClassInput, type(of)), {spv::DecorationBuiltIn, which});
  if (which == spv::BuiltInSubgroupLocalInvocationId) require(spv::CapabilityGroupNonUniform);
  return id;
}

uint32_t ShaderModule::pushConstants() {
  if (pushed_) return pushed_;
  // Not shared with another array of this length, which must have no stride.
  const uint32_t element = type(Type::getInt32Ty(context_)), length = word(weft::abi::pushConstantWords),
                 array = newId();
  appendInstruction(declarations_, spv::OpTypeArray, {array, element, length});
  decorate(array, {spv::DecorationArrayStride, 4});
  const uint32_t block = declare(spv::OpTypeStruct, {array});
  decorate(block, {spv::DecorationBlock});
  appendInstruction(decorations_, spv::OpMemberDecorate, {block, 0, spv::DecorationOffset, 0});
  return pushed_ = variable(spv::StorageClassPushConstant, block);
}

uint32_t ShaderModule::localMemory() {
  if (local_) return local_;
  const uint32_t element = type(Type::getIntNTy(context_, memory_.localWordBytes * 8));
  return local_ = variable(spv::StorageClassWorkgroup,
                           declare(spv::OpTypeArray, {element, specializationConstant(weft::abi::localWordsConstant)}));
}

uint32_t ShaderModule::privateMemory() {
  if (private_) return private_;
  const uint32_t element = type(Type::getInt32Ty(context_)),
                 length = word(std::max<uint32_t>(divideCeil(memory_.privateBytes, 4), 1));
  return private_ = variable(spv::StorageClassFunction, declare(spv::OpTypeArray, {element, length}));
}

std::vector<uint32_t> ShaderModule::finish(uint32_t firstLabel, Words body, const weft::VulkanTarget &target) {
  using namespace spv;
  const uint32_t result = type(Type::getVoidTy(context_)), signature = declare(OpTypeFunction, {result}),
                 main = newId();
  std::vector<uint32_t> modes;
  for (auto [widths, capability, mode] :
       {std::tuple{target.keepsSpecialValues, CapabilitySignedZeroInfNanPreserve,
                   ExecutionModeSignedZeroInfNanPreserve},
        {target.keepsDenormals, CapabilityDenormPreserve, ExecutionModeDenormPreserve},
        {target.roundsToEven, CapabilityRoundingModeRTE, ExecutionModeRoundingModeRTE}})
    for (uint32_t bits : {16, 32, 64})
      if (widths & bits) require(capability), appendInstruction(modes, OpExecutionMode, {main, mode, bits});

  std::vector<uint32_t> words{MagicNumber, spirvVersion(5), 0, bound_, 0}, import{extended_},
      entry{ExecutionModelGLCompute, main};
  for (Capability capability : capabilities_) appendInstruction(words, OpCapability, {capability});
  appendString(import, "GLSL.std.450");
  appendInstruction(words, OpExtInstImport, import);
  appendInstruction(words, OpMemoryModel, {AddressingModelPhysicalStorageBuffer64, MemoryModelVulkan});
  appendString(entry, "main");
  append_range(entry, interface_);
  appendInstruction(words, OpEntryPoint, entry);
  for (const auto *section : {&modes, &decorations_, &declarations_}) append_range(words, *section);
  appendInstruction(words, OpFunction, {result, main, FunctionControlMaskNone, signature});
  appendInstruction(words, OpLabel, {firstLabel});
  append_range(words, privateVariable_);
  append_range(words, body);
  appendInstruction(words, OpFunctionEnd, {});
  return words;
}

} // namespace weftc
