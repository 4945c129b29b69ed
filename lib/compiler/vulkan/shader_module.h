#pragma once

#include "binary/kernel_code.h"
#include "compiler/common/ir.h"
#include "compiler/vulkan/accesses.h"

#include <spirv/unified1/spirv.hpp>

#include <map>
#include <set>

namespace weftc {

/// All of a shader but its function: capabilities, types, constants and variables. Each is declared at its first use,
/// and the methods return its id.
class ShaderModule {
public:
  using Words = llvm::ArrayRef<uint32_t>;

  ShaderModule(llvm::LLVMContext &context, MemorySizes memory);

  uint32_t newId() { return bound_++; }
  void require(spv::Capability capability) { capabilities_.insert(capability); }
  void decorate(uint32_t id, Words decoration);

  /// Zero for a type that a shader cannot have.
  uint32_t type(llvm::Type *type);
  uint32_t pointerType(spv::StorageClass storage, uint32_t pointee) {
    return declare(spv::OpTypePointer, {storage, pointee});
  }
  uint32_t constant(llvm::Type *type, uint64_t bits);
  uint32_t word(uint32_t value) { return constant(llvm::Type::getInt32Ty(context_), value); }
  uint32_t undefined(llvm::Type *of) { return declare(spv::OpUndef, {type(of)}, true); }

  uint32_t extendedInstructions() const { return extended_; }
  uint32_t groupSize() const { return groupSize_; }
  uint32_t input(spv::BuiltIn which, llvm::Type *of);
  /// A structure whose one member is an array of words.
  uint32_t pushConstants();
  /// Arrays of words. The private one is a variable of the function.
  uint32_t localMemory();
  uint32_t privateMemory();

  /// `body` is the function's blocks, without the label of the first.
  std::vector<uint32_t> finish(uint32_t firstLabel, Words body, const weft::VulkanTarget &target);

private:
  /// With `hasType`, the first operand comes before the id.
  uint32_t declare(spv::Op opcode, Words operands, bool hasType = false);
  uint32_t specializationConstant(uint32_t number);
  uint32_t variable(spv::StorageClass storage, uint32_t of);

  llvm::LLVMContext &context_;
  const MemorySizes memory_;
  uint32_t bound_ = 1;
  std::set<spv::Capability> capabilities_;
  std::vector<uint32_t> decorations_, declarations_, interface_, privateVariable_;
  std::map<std::vector<uint32_t>, uint32_t> declared_;
  std::map<spv::BuiltIn, uint32_t> inputs_;
  uint32_t extended_ = newId(), groupSize_ = 0, pushed_ = 0, local_ = 0, private_ = 0;
};

} // namespace weftc
