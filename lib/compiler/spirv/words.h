// SPIRV-Tools, on the words of a module.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/StringRef.h>
#include <spirv-tools/libspirv.h>

#include <string>
#include <vector>

namespace weftc {

inline constexpr size_t spirvHeaderWords = 5;
inline constexpr size_t spirvVersionWord = 1;

/// The header's word for version 1.`minor`.
constexpr uint32_t spirvVersion(uint32_t minor) { return 1 << 16 | minor << 8; }

inline llvm::StringRef bytesOf(llvm::ArrayRef<uint32_t> words) {
  return {reinterpret_cast<const char *>(words.data()), words.size() * sizeof(uint32_t)};
}

/// Throws unless the words are a header and a sequence of known instructions.
void parseSpirv(llvm::ArrayRef<uint32_t> module, llvm::function_ref<void(const spv_parsed_instruction_t &)> visit);

/// The ids that an instruction refers to, other than types, scopes and memory semantics.
llvm::SmallVector<uint32_t> idOperands(const spv_parsed_instruction_t &instruction);

/// Throws if there are more operands than an instruction can have.
void appendInstruction(std::vector<uint32_t> &module, uint32_t opcode, llvm::ArrayRef<uint32_t> operands);

void appendString(std::vector<uint32_t> &operands, llvm::StringRef text);

/// Throws if the module breaks the rules of SPIR-V.
void validateSpirv(llvm::ArrayRef<uint32_t> module);

/// The same for the rules of Vulkan 1.2.
void validateShader(llvm::ArrayRef<uint32_t> module);

/// Removes what writing a shader leaves behind: repeated pointers, and blocks that only branch. It changes no
/// arithmetic.
std::vector<uint32_t> optimizeShader(llvm::ArrayRef<uint32_t> module);

std::string disassembleSpirv(llvm::ArrayRef<uint32_t> module);

/// The instruction at `position`, as text.
std::string disassembleSpirv(llvm::ArrayRef<uint32_t> module, size_t position);

} // namespace weftc
