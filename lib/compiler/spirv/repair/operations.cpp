#include "compiler/spirv/repair/operations.h"

#include "compiler/spirv/words.h"

#include <llvm/ADT/STLExtras.h>
#include <spirv/unified1/spirv.hpp>

#include <map>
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

std::vector<uint32_t> replaceClockReads(ArrayRef<uint32_t> module) {
  constexpr size_t boundWord = 3;
  std::vector<uint32_t> repaired = module.take_front(spirvHeaderWords).vec(), names, types, declarations;
  std::map<uint32_t, uint32_t> nullaryTypes, readers; // By the type of the result.
  std::set<uint32_t> vectors;
  std::optional<size_t> firstType, firstFunction;
  parseSpirv(module, [&](const spv_parsed_instruction_t &instruction) {
    ArrayRef words(instruction.words, instruction.num_words);
    const uint32_t opcode = instruction.opcode, result = instruction.type_id;
    if (!firstType && opcode >= spv::OpTypeVoid && opcode <= spv::OpTypeForwardPointer) firstType = repaired.size();
    if (!firstFunction && opcode == spv::OpFunction) firstFunction = repaired.size();
    if (opcode == spv::OpTypeVector) vectors.insert(words[1]);
    if (opcode == spv::OpTypeFunction && words.size() == 3) nullaryTypes[words[2]] = words[1];
    if (opcode == spv::OpCapability && words[1] == spv::CapabilityShaderClockKHR)
      return appendInstruction(repaired, spv::OpCapability, {spv::CapabilityLinkage});
    if (opcode != spv::OpReadClockKHR) return append_range(repaired, words);
    uint32_t &signature = nullaryTypes[result], &reader = readers[result];
    if (!signature) appendInstruction(types, spv::OpTypeFunction, {signature = repaired[boundWord]++, result});
    if (!reader) {
      std::vector<uint32_t> linkage{reader = repaired[boundWord]++, spv::DecorationLinkageAttributes};
      appendString(linkage, vectors.contains(result) ? "_Z22clock_read_hilo_devicev" : "_Z17clock_read_devicev");
      linkage.push_back(spv::LinkageTypeImport);
      appendInstruction(names, spv::OpDecorate, linkage);
      appendInstruction(declarations, spv::OpFunction, {result, reader, spv::FunctionControlMaskNone, signature});
      appendInstruction(declarations, spv::OpFunctionEnd, {});
    }
    appendInstruction(repaired, spv::OpFunctionCall, {result, instruction.result_id, reader});
  });
  if (!firstType || firstFunction < firstType) return repaired;
  append_range(types, declarations);
  repaired.insert(repaired.begin() + *firstFunction, types.begin(), types.end());
  repaired.insert(repaired.begin() + *firstType, names.begin(), names.end());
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
