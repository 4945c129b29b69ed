#include "compiler/spirv/repair/operations.h"

#include "compiler/spirv/words.h"

#include <llvm/ADT/STLExtras.h>
#include <spirv/unified1/spirv.hpp>

#include <set>
#include <unordered_set>

using namespace llvm;

namespace weftc {

std::vector<uint32_t> repairPhis(ArrayRef<uint32_t> module) {
  std::vector<uint32_t> repaired = module.take_front(spirvHeaderWords).vec();
  parseSpirv(module, [&](const spv_parsed_instruction_t &instruction) {
    ArrayRef words(instruction.words, instruction.num_words);
    if (instruction.opcode != spv::OpPhi) return append_range(repaired, words);
    SmallVector<uint32_t> operands{instruction.type_id, instruction.result_id};
    std::set<std::pair<uint32_t, uint32_t>> seen;
    for (size_t index = 3; index < words.size(); index += 2) {
      ArrayRef entry = words.drop_front(index).take_front(2);
      if (seen.emplace(entry.front(), entry.back()).second) append_range(operands, entry);
    }
    appendInstruction(repaired, spv::OpPhi, operands);
  });
  return repaired;
}

void raiseVersionForSelects(MutableArrayRef<uint32_t> module) {
  if (module[spirvVersionWord] >= spirvVersion(4)) return;
  std::unordered_set<uint32_t> vectors; // Types, and values of those types.
  bool isNeeded = false;
  parseSpirv(module, [&](const spv_parsed_instruction_t &instruction) {
    if (instruction.opcode != spv::OpTypeVector && !vectors.contains(instruction.type_id)) return;
    vectors.insert(instruction.result_id);
    isNeeded |= instruction.opcode == spv::OpSelect && !vectors.contains(instruction.words[3]);
  });
  if (isNeeded) module[spirvVersionWord] = spirvVersion(4);
}

} // namespace weftc
