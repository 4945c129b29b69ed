#include "compiler/spirv/repair/interfaces.h"

#include "compiler/spirv/words.h"

#include <llvm/ADT/STLExtras.h>
#include <spirv/unified1/spirv.hpp>

#include <set>
#include <unordered_map>
#include <unordered_set>

using namespace llvm;

namespace weftc {
namespace {

/// Which functions, variables and constants refer to which.
class ReferenceGraph {
public:
  explicit ReferenceGraph(ArrayRef<uint32_t> module) {
    bool listsAll = module[spirvVersionWord] >= spirvVersion(4);
    uint32_t function = 0;
    parseSpirv(module, [&](const spv_parsed_instruction_t &instruction) {
      if (instruction.opcode == spv::OpFunction) function = instruction.result_id;
      if (instruction.opcode == spv::OpFunctionEnd) function = 0;
      if (!function && instruction.opcode == spv::OpVariable &&
          (listsAll || instruction.words[3] == spv::StorageClassInput))
        interfaceVariables_.insert(instruction.result_id);
      if (uint32_t user = function ? function : instruction.result_id)
        append_range(references_[user], idOperands(instruction));
    });
  }

  /// The variables that the function reaches, of the kinds that an interface lists in the module's version.
  std::set<uint32_t> interfaceOf(uint32_t function) const {
    std::set<uint32_t> variables;
    std::unordered_set<uint32_t> seen;
    for (SmallVector<uint32_t> pending{function}; !pending.empty();) {
      auto found = references_.find(pending.pop_back_val());
      if (found == references_.end() || !seen.insert(found->first).second) continue;
      if (interfaceVariables_.contains(found->first)) variables.insert(found->first);
      append_range(pending, found->second);
    }
    return variables;
  }

private:
  std::unordered_map<uint32_t, std::vector<uint32_t>> references_;
  std::unordered_set<uint32_t> interfaceVariables_;
};

} // namespace

std::vector<uint32_t> repairInterfaces(ArrayRef<uint32_t> module) {
  ReferenceGraph graph(module);
  std::vector<uint32_t> repaired = module.take_front(spirvHeaderWords).vec();
  parseSpirv(module, [&](const spv_parsed_instruction_t &instruction) {
    ArrayRef words(instruction.words, instruction.num_words);
    if (instruction.opcode != spv::OpEntryPoint) return append_range(repaired, words);
    const spv_parsed_operand_t &name = instruction.operands[2];
    size_t listStart = name.offset + name.num_words;
    // What is listed stays, so that an id which is no variable is still refused.
    std::set<uint32_t> variables = graph.interfaceOf(words[2]);
    variables.insert(words.begin() + listStart, words.end());
    SmallVector<uint32_t> operands(words.slice(1, listStart - 1));
    append_range(operands, variables);
    appendInstruction(repaired, spv::OpEntryPoint, operands);
  });
  return repaired;
}

} // namespace weftc
