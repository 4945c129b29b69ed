#include "compiler/spirv/module.h"

#include "binary/spirv_environment.h"
#include "compiler/common/compile_error.h"
#include "compiler/spirv/hints.h"

#include <spirv/unified1/spirv.hpp>

using namespace llvm;

namespace weftc {
namespace {

StringRef textAt(const uint32_t *words) { return reinterpret_cast<const char *>(words); }

bool isSupported(const uint32_t *words, const weft::Language &language) {
  switch (words[0] & spv::OpCodeMask) {
  case spv::OpCapability: return is_contained(weft::spirv::capabilities(language), words[1]);
  case spv::OpExtension: return is_contained(weft::spirv::extensions(language), textAt(words + 1));
  case spv::OpExtInstImport: return is_contained(weft::spirv::instructionSets(), textAt(words + 2));
  default: return words[1] == spv::AddressingModelPhysical64 && words[2] == spv::MemoryModelOpenCL;
  }
}

} // namespace

SpirvModule::SpirvModule(StringRef bytes) {
  if (bytes.size() % sizeof(uint32_t) != 0 || bytes.size() <= spirvHeaderWords * sizeof(uint32_t))
    throw CompileError("invalid SPIR-V: " + Twine(bytes.size()) + " bytes are not a header and whole words");
  std::vector<uint32_t> given(bytes.size() / sizeof(uint32_t));
  copy(bytes, reinterpret_cast<char *>(given.data()));
  if (given[0] == byteswap(spv::MagicNumber)) transform(given, given.begin(), byteswap<uint32_t>);
  words_.assign(given.begin(), given.begin() + spirvHeaderWords);
  // The parser would refuse a later version. `checkNeeds` names it in the build log instead.
  uint32_t &version = given[spirvVersionWord];
  if (version >> 16 == 1) version = std::min(version, spirvVersion(weft::spirv::latestMinorVersion));
  parseSpirv(withoutHints(given), [&](const spv_parsed_instruction_t &instruction) { read(instruction); });
}

void SpirvModule::read(const spv_parsed_instruction_t &instruction) {
  ArrayRef words(instruction.words, instruction.num_words);
  size_t position = words_.size();
  append_range(words_, words);
  if (is_contained({spv::OpCapability, spv::OpExtension, spv::OpExtInstImport, spv::OpMemoryModel}, instruction.opcode))
    declarations_.push_back(position);

  if (instruction.opcode == spv::OpEntryPoint) kernels_[words[2]] = textAt(&words[3]);
  if (instruction.opcode == spv::OpExecutionMode && words[2] == spv::ExecutionModeSubgroupsPerWorkgroup)
    subGroupCounts_[kernels_[words[1]]] = words[3];
  if (instruction.opcode == spv::OpDecorate && words[2] == spv::DecorationSpecId) constantIds_[words[1]] = words[3];
  if (auto id = constantIds_.find(instruction.result_id); id != constantIds_.end()) {
    if (instruction.opcode == spv::OpSpecConstant)
      constants_.push_back({id->second, instruction.operands[2].number_bit_width / 8, position});
    if (instruction.opcode == spv::OpSpecConstantTrue || instruction.opcode == spv::OpSpecConstantFalse)
      constants_.push_back({id->second, 1, position});
  }
}

std::vector<weft::SpecializationConstant> SpirvModule::constants() const {
  std::vector<weft::SpecializationConstant> all;
  all.reserve(constants_.size());
  for (const Constant &constant : constants_) all.push_back({constant.id, constant.size});
  return all;
}

void SpirvModule::specialize(uint32_t id, uint64_t value) {
  for (const Constant &constant : constants_) {
    if (constant.id != id) continue;
    uint32_t *words = &words_[constant.position];
    if ((words[0] & spv::OpCodeMask) != spv::OpSpecConstant) {
      words[0] = (words[0] & ~spv::OpCodeMask) | (value ? spv::OpSpecConstantTrue : spv::OpSpecConstantFalse);
      continue;
    }
    words[3] = Lo_32(value);
    if (constant.size == sizeof value) words[4] = Hi_32(value);
  }
}

void SpirvModule::checkNeeds(const weft::Language &language) const {
  uint32_t minor = words_[1] >> 8 & 0xff;
  if (minor > weft::spirv::latestMinorVersion)
    throw CompileError("SPIR-V 1." + Twine(minor) + " is not supported; the latest version is 1." +
                       Twine(weft::spirv::latestMinorVersion));
  std::string needs;
  for (size_t position : declarations_)
    if (!isSupported(&words_[position], language)) needs += "\n  " + disassembleSpirv(words_, position);
  if (!needs.empty()) throw CompileError("the SPIR-V module declares what the device does not support:" + needs);
}

} // namespace weftc
