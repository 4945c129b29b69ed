#include "compiler/spirv/repair/aliases.h"

#include "compiler/spirv/words.h"

#include <llvm/ADT/STLExtras.h>
#include <spirv/unified1/spirv.hpp>

#include <unordered_map>

using namespace llvm;

namespace weftc {
namespace {

class Aliases {
public:
  explicit Aliases(ArrayRef<uint32_t> module) {
    parseSpirv(module, [&](const spv_parsed_instruction_t &instruction) { read(instruction); });
  }

  bool contains(uint32_t id) const { return originals_.contains(id); }

  uint32_t resolve(uint32_t id) const {
    auto found = originals_.find(id);
    return found == originals_.end() ? id : found->second;
  }

private:
  void read(const spv_parsed_instruction_t &instruction) {
    ArrayRef words(instruction.words, instruction.num_words);
    uint32_t result = instruction.result_id, type = instruction.type_id, opcode = instruction.opcode;
    if (opcode == spv::OpTypeInt || opcode == spv::OpTypeFloat) elementKinds_[result] = opcode;
    if (opcode == spv::OpTypeVector) elementKinds_[result] = elementKinds_[words[2]];
    if (opcode == spv::OpTypeVector && words[3] == 1) originals_[result] = words[2];
    if (!type) return;
    ArrayRef operands = words.drop_front(3);
    if (opcode == spv::OpSpecConstantOp) opcode = operands.consume_front();
    if (!operands.empty() && resolve(typeOf_[operands[0]]) == resolve(type) && passesOn(opcode, type, operands))
      originals_[result] = resolve(operands[0]);
    typeOf_[result] = type;
  }

  /// Whether an operation whose first operand has the type of its result just returns that operand.
  bool passesOn(uint32_t opcode, uint32_t type, ArrayRef<uint32_t> operands) {
    switch (opcode) {
    case spv::OpSConvert:
    case spv::OpUConvert: return elementKinds_[type] == spv::OpTypeInt;
    case spv::OpFConvert: return elementKinds_[type] == spv::OpTypeFloat;
    case spv::OpConstantComposite:
    case spv::OpSpecConstantComposite:
    case spv::OpCompositeConstruct: return contains(type) && operands.size() == 1;
    case spv::OpCompositeInsert: return contains(type) && operands.size() == 3 && operands[2] == 0;
    case spv::OpCompositeExtract: return contains(typeOf_[operands[0]]) && operands.size() == 2 && operands[1] == 0;
    default: return false;
    }
  }

  std::unordered_map<uint32_t, uint32_t> originals_;
  std::unordered_map<uint32_t, uint32_t> typeOf_;
  std::unordered_map<uint32_t, uint32_t> elementKinds_; ///< For a scalar or vector type, the scalar type's opcode.
};

} // namespace

std::vector<uint32_t> removeAliases(ArrayRef<uint32_t> module) {
  Aliases aliases(module);
  std::vector<uint32_t> repaired = module.take_front(spirvHeaderWords).vec();
  parseSpirv(module, [&](const spv_parsed_instruction_t &instruction) {
    bool isAnnotation = is_contained({spv::OpName, spv::OpDecorate}, instruction.opcode);
    if (aliases.contains(isAnnotation ? instruction.words[1] : instruction.result_id)) return;
    size_t start = repaired.size();
    append_range(repaired, ArrayRef(instruction.words, instruction.num_words));
    for (const spv_parsed_operand_t &operand : ArrayRef(instruction.operands, instruction.num_operands))
      if (is_contained({SPV_OPERAND_TYPE_ID, SPV_OPERAND_TYPE_TYPE_ID, SPV_OPERAND_TYPE_SCOPE_ID,
                        SPV_OPERAND_TYPE_MEMORY_SEMANTICS_ID},
                       operand.type))
        repaired[start + operand.offset] = aliases.resolve(instruction.words[operand.offset]);
  });
  return repaired;
}

} // namespace weftc
