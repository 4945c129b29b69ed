#include "compiler/spirv/repair/layout.h"

#include "compiler/spirv/words.h"

#include <llvm/ADT/STLExtras.h>
#include <spirv/unified1/spirv.hpp>

#include <map>
#include <set>

using namespace llvm;

namespace weftc {
namespace {

struct Block {
  std::vector<uint32_t> start; ///< Its label and its variables.
  std::vector<uint32_t> rest;
  std::vector<uint32_t> successors; ///< Labels, among other ids.
};

struct Layout {
  void read(const spv_parsed_instruction_t &instruction) {
    if (instruction.opcode == spv::OpFunctionEnd) writeBlocks();
    if (instruction.opcode == spv::OpLabel) {
      indexOfLabel[instruction.result_id] = blocks.size();
      blocks.emplace_back();
    }
    ArrayRef words(instruction.words, instruction.num_words);
    if (blocks.empty()) return append_range(module, words);
    Block &block = blocks.back();
    append_range(is_contained({spv::OpLabel, spv::OpVariable}, instruction.opcode) ? block.start : block.rest, words);
    if (is_contained({spv::OpBranch, spv::OpBranchConditional, spv::OpSwitch}, instruction.opcode))
      append_range(block.successors, idOperands(instruction));
  }

  /// A block that follows one of its predecessors follows its dominators. Unreachable blocks come last.
  void writeBlocks() {
    std::vector<bool> isWritten(blocks.size());
    for (size_t root = 0; root < blocks.size(); ++root)
      for (std::set ready{root}; !ready.empty();) {
        size_t index = ready.extract(ready.begin()).value();
        if (isWritten[index]) continue;
        isWritten[index] = true;
        append_range(module, concat<uint32_t>(blocks[index].start, blocks[index].rest));
        for (uint32_t id : blocks[index].successors)
          if (auto found = indexOfLabel.find(id); found != indexOfLabel.end()) ready.insert(found->second);
      }
    blocks.clear();
    indexOfLabel.clear();
  }

  std::vector<uint32_t> module;
  std::vector<Block> blocks; ///< Of the function that is being read.
  std::map<uint32_t, size_t> indexOfLabel;
};

} // namespace

std::vector<uint32_t> repairLayout(ArrayRef<uint32_t> module) {
  Layout layout{module.take_front(spirvHeaderWords).vec()};
  parseSpirv(module, [&](const spv_parsed_instruction_t &instruction) { layout.read(instruction); });
  layout.writeBlocks();
  return std::move(layout.module);
}

} // namespace weftc
