#include "compiler/spirv/hints.h"

#include "compiler/spirv/words.h"

#include <llvm/ADT/DenseSet.h>
#include <spirv/unified1/spirv.hpp>

using namespace llvm;

namespace weftc {
namespace {

/// What an extension adds, by its numbers in its specification. The installed header lacks some.
struct Hint {
  StringRef extension;
  std::vector<uint32_t> capabilities, instructions, decorations, modes;
};

const std::array hints{
    Hint{"SPV_EXT_optnone", {6094}},
    Hint{"SPV_INTEL_cache_controls", {6441}, {}, {6442, 6443}},
    Hint{"SPV_INTEL_debug_module", {6114}},
    Hint{"SPV_INTEL_fpga_buffer_location", {5920}, {}, {5921}},
    Hint{"SPV_INTEL_fpga_loop_controls", {5888}},
    Hint{"SPV_INTEL_global_variable_decorations", {6146}, {}, {6147, 6148, 6149}},
    Hint{"SPV_INTEL_global_variable_host_access", {6187}, {}, {6188}},
    Hint{"SPV_INTEL_kernel_attributes", {5892, 5897}, {}, {}, {5893, 5894, 5895, 5896, 5903}},
    Hint{"SPV_INTEL_loop_fuse", {5906}, {}, {5907}},
    Hint{"SPV_INTEL_maximum_registers", {6460}, {}, {}, {6461, 6462, 6463}},
    Hint{"SPV_INTEL_memory_access_aliasing", {5910}, {5911, 5912, 5913}, {5914, 5915}},
    Hint{"SPV_INTEL_optnone", {6094}},
    Hint{"SPV_INTEL_subgroup_buffer_prefetch", {6220}, {6221}},
    Hint{"SPV_INTEL_unstructured_loop_controls", {5886}, {5887}},
    Hint{"SPV_KHR_non_semantic_info"},
};

/// In the masks of functions, loops and memory accesses, the bits from here up are those of hints.
constexpr uint32_t coreMaskBits = 0xffff;

bool isHint(std::vector<uint32_t> Hint::*kind, uint32_t number) {
  return any_of(hints, [&](const Hint &hint) { return is_contained(hint.*kind, number); });
}

StringRef literalText(ArrayRef<uint32_t> words) { return bytesOf(words).split('\0').first; }

/// The operands that a mask announces follow it in the order of its bits, so those of hints come last.
void appendCoreMask(ArrayRef<uint32_t> mask, uint32_t bitsWithOperand, std::vector<uint32_t> &module) {
  module.push_back(mask[0] & coreMaskBits);
  append_range(module, mask.drop_front().take_front(popcount(mask[0] & coreMaskBits & bitsWithOperand)));
}

class HintFilter {
public:
  void read(ArrayRef<uint32_t> words) {
    uint32_t opcode = words[0] & spv::OpCodeMask;
    if (isDropped(opcode, words)) return;
    size_t start = module.size();
    switch (opcode) {
    case spv::OpStore:
    case spv::OpCopyMemory: copyAccess(words, 3); break;
    case spv::OpLoad:
    case spv::OpCopyMemorySized: copyAccess(words, 4); break;
    case spv::OpLoopMerge: copyLoop(words); break;
    default: append_range(module, words);
    }
    if (opcode == spv::OpFunction && words.size() > 3) module[start + 3] &= coreMaskBits;
    module[start] = (module.size() - start) << spv::WordCountShift | opcode;
  }

  std::vector<uint32_t> module;

private:
  bool isDropped(uint32_t opcode, ArrayRef<uint32_t> words) {
    auto has = [&](size_t operand, std::vector<uint32_t> Hint::*kind) {
      return operand < words.size() && isHint(kind, words[operand]);
    };
    switch (opcode) {
    case spv::OpCapability: return has(1, &Hint::capabilities);
    case spv::OpExtension:
      return is_contained(map_range(hints, std::mem_fn(&Hint::extension)), literalText(words.slice(1)));
    case spv::OpExtInstImport: {
      StringRef name = words.size() > 2 ? literalText(words.slice(2)) : "";
      bool isNote = name == "OpenCL.DebugInfo.100" || name == "SPIRV.debug" || name.starts_with("NonSemantic.");
      return isNote && (droppedSets_.insert(words[1]), true);
    }
    case spv::OpExtInst: return words.size() > 3 && droppedSets_.contains(words[3]);
    case spv::OpDecorate:
    case spv::OpDecorateId: return has(2, &Hint::decorations);
    case spv::OpExecutionMode:
    case spv::OpExecutionModeId: return has(2, &Hint::modes);
    default: return opcode > spv::OpPtrDiff && isHint(&Hint::instructions, opcode);
    }
  }

  /// A copy may have one mask for its target and one for its source.
  void copyAccess(ArrayRef<uint32_t> words, size_t firstMask) {
    const uint32_t bitsWithOperand = spv::MemoryAccessAlignedMask | spv::MemoryAccessMakePointerAvailableMask |
                                     spv::MemoryAccessMakePointerVisibleMask | ~coreMaskBits;
    append_range(module, words.take_front(firstMask));
    for (size_t next = firstMask; next < words.size(); next += 1 + popcount(words[next] & bitsWithOperand))
      appendCoreMask(words.slice(next), bitsWithOperand, module);
  }

  void copyLoop(ArrayRef<uint32_t> words) {
    constexpr size_t mask = 3;
    const uint32_t plainBits =
        spv::LoopControlUnrollMask | spv::LoopControlDontUnrollMask | spv::LoopControlDependencyInfiniteMask;
    append_range(module, words.take_front(mask));
    if (words.size() > mask) appendCoreMask(words.slice(mask), ~plainBits, module);
  }

  DenseSet<uint64_t> droppedSets_;
};

} // namespace

std::vector<uint32_t> withoutHints(ArrayRef<uint32_t> module) {
  HintFilter filter;
  filter.module = module.take_front(spirvHeaderWords).vec();
  ArrayRef rest = module.drop_front(spirvHeaderWords);
  while (!rest.empty()) {
    size_t count = rest[0] >> spv::WordCountShift;
    if (count == 0 || count > rest.size()) break;
    filter.read(rest.take_front(count));
    rest = rest.drop_front(count);
  }
  // The parser will say what is wrong with these.
  append_range(filter.module, rest);
  return std::move(filter.module);
}

} // namespace weftc
