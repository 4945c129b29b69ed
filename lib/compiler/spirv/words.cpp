#include "compiler/spirv/words.h"

#include "compiler/common/compile_error.h"

#include <spirv-tools/libspirv.hpp>
#include <spirv-tools/optimizer.hpp>
#include <spirv/unified1/spirv.hpp>

using namespace llvm;

namespace weftc {
namespace {

/// The latest, so that a module which is too new can be told from one that is broken.
constexpr spv_target_env grammar = SPV_ENV_UNIVERSAL_1_6;

spvtools::MessageConsumer keepFirstError(std::string &error) {
  return [&error](spv_message_level_t level, const char *, const spv_position_t &, const char *message) {
    if (level <= SPV_MSG_ERROR && error.empty()) error = StringRef(message).trim();
  };
}

void validateFor(spv_target_env environment, ArrayRef<uint32_t> module) {
  std::string error;
  spvtools::SpirvTools tools(environment);
  tools.SetMessageConsumer(keepFirstError(error));
  if (!tools.Validate(module.data(), module.size())) throw CompileError("invalid SPIR-V: " + error);
}

} // namespace

void parseSpirv(ArrayRef<uint32_t> module, function_ref<void(const spv_parsed_instruction_t &)> visit) {
  std::string error;
  spvtools::Context context(grammar);
  context.SetMessageConsumer(keepFirstError(error));
  auto pass = [](void *visitor, const spv_parsed_instruction_t *instruction) {
    (*static_cast<decltype(visit) *>(visitor))(*instruction);
    return SPV_SUCCESS;
  };
  if (spvBinaryParse(context.CContext(), &visit, module.data(), module.size(), nullptr, pass, nullptr) != SPV_SUCCESS)
    throw CompileError("invalid SPIR-V: " + error);
}

SmallVector<uint32_t> idOperands(const spv_parsed_instruction_t &instruction) {
  SmallVector<uint32_t> ids;
  for (const spv_parsed_operand_t &operand : ArrayRef(instruction.operands, instruction.num_operands))
    if (operand.type == SPV_OPERAND_TYPE_ID) ids.push_back(instruction.words[operand.offset]);
  return ids;
}

void appendInstruction(std::vector<uint32_t> &module, uint32_t opcode, ArrayRef<uint32_t> operands) {
  size_t count = operands.size() + 1;
  if (count > UINT16_MAX) throw CompileError("invalid SPIR-V: an instruction needs " + Twine(count) + " words");
  module.push_back(count << spv::WordCountShift | opcode);
  append_range(module, operands);
}

void appendString(std::vector<uint32_t> &words, StringRef text) {
  const size_t start = words.size();
  words.resize(start + text.size() / 4 + 1);
  std::memcpy(&words[start], text.data(), text.size());
}

void validateSpirv(ArrayRef<uint32_t> module) { validateFor(grammar, module); }

void validateShader(ArrayRef<uint32_t> module) { validateFor(SPV_ENV_VULKAN_1_2, module); }

std::vector<uint32_t> optimizeShader(ArrayRef<uint32_t> module) {
  std::string error;
  spvtools::Optimizer optimizer(SPV_ENV_VULKAN_1_2);
  optimizer.SetMessageConsumer(keepFirstError(error));
  optimizer.RegisterPass(spvtools::CreateLocalRedundancyEliminationPass());
  optimizer.RegisterPass(spvtools::CreateBlockMergePass());
  spvtools::OptimizerOptions options;
  options.set_run_validator(false);
  std::vector<uint32_t> optimized;
  if (!optimizer.Run(module.data(), module.size(), &optimized, options))
    throw InternalError("cannot optimise the shader: " + error);
  return optimized;
}

std::string disassembleSpirv(ArrayRef<uint32_t> module) {
  std::string text;
  spvtools::SpirvTools(grammar).Disassemble(module.data(), module.size(), &text);
  return text;
}

std::string disassembleSpirv(ArrayRef<uint32_t> module, size_t position) {
  std::vector<uint32_t> alone = module.take_front(spirvHeaderWords).vec();
  append_range(alone, module.slice(position, module[position] >> spv::WordCountShift));
  std::string text;
  spvtools::SpirvTools(grammar).Disassemble(alone, &text, SPV_BINARY_TO_TEXT_OPTION_NO_HEADER);
  return StringRef(text).trim().str();
}

} // namespace weftc
