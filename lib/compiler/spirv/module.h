#pragma once

#include "binary/compiler_protocol.h"
#include "compiler/spirv/words.h"

#include <map>

namespace weftc {

/// A SPIR-V module's words, and what it declares of itself.
class SpirvModule {
public:
  /// Throws unless the bytes are a sequence of known instructions, in either byte order.
  explicit SpirvModule(llvm::StringRef bytes);

  llvm::ArrayRef<uint32_t> words() const { return words_; }

  std::vector<weft::SpecializationConstant> constants() const;
  void specialize(uint32_t id, uint64_t value);

  /// Throws if it needs what spirv_environment.h does not list for the language.
  void checkNeeds(const weft::Language &language) const;

  /// By kernel, for those that name one.
  const std::map<std::string, uint32_t> &subGroupCounts() const { return subGroupCounts_; }

private:
  struct Constant {
    uint32_t id, size;
    size_t position; ///< Of its instruction.
  };

  void read(const spv_parsed_instruction_t &instruction);

  std::vector<uint32_t> words_;
  std::vector<size_t> declarations_;         ///< Positions of the instructions that say what it needs.
  std::map<uint32_t, uint32_t> constantIds_; ///< By result id.
  std::map<uint32_t, std::string> kernels_;  ///< Likewise.
  std::vector<Constant> constants_;
  std::map<std::string, uint32_t> subGroupCounts_;
};

} // namespace weftc
