#include "binary/program_binary.h"

#include "binary/checksum.h"
#include "binary/serialization.h"
#include "support/error.h"

namespace weft {
namespace {

// As in PNG, the first byte and the line ending expose a file that was copied as text.
constexpr std::string_view magic = "\x89WEFT\r\n\x1a";
constexpr uint32_t formatVersion = 1;

struct Contents {
  Module module;
  uint32_t codeLayout = 0;
  Bytes code;

  void serialize(auto &archive) { archive(module, codeLayout, code); }
};

/// The runtime writes arguments where the module says, so it must be able to rely on this.
bool isWellFormed(const ArgumentInfo &argument, const KernelInfo &kernel) {
  return argument.kind <= ArgumentKind::Queue && argument.access <= ImageAccess::ReadWrite &&
         (argument.kind == ArgumentKind::Value || argument.size == sizeof(uint64_t)) &&
         uint64_t{argument.offset} + argument.size <= kernel.argumentBytes;
}

void validate(const Module &module) {
  require(module.kind <= ModuleKind::Executable, CL_INVALID_BINARY, "the binary holds an unknown kind of program");
  for (const KernelInfo &kernel : module.kernels)
    for (const ArgumentInfo &argument : kernel.arguments)
      require(isWellFormed(argument, kernel), CL_INVALID_BINARY,
              "the binary describes argument '{}' of kernel '{}' wrongly", argument.name, kernel.name);
}

} // namespace

Bytes encodeBinary(const ProgramBinary &binary) {
  Contents contents{binary.module, codeLayout, pack(binary.code)};
  return Bytes(magic) + pack(formatVersion) + withChecksum(pack(contents));
}

ProgramBinary decodeBinary(std::string_view bytes) {
  require(bytes.starts_with(magic), CL_INVALID_BINARY, "the bytes are not a Weft program binary");
  bytes.remove_prefix(magic.size());

  auto version = unpack<uint32_t>(bytes.substr(0, sizeof formatVersion));
  require(version.has_value(), CL_INVALID_BINARY, "the binary is truncated");
  require(version == formatVersion, CL_INVALID_BINARY,
          "the binary has format version {}, and this release of Weft reads version {}", *version, formatVersion);
  bytes.remove_prefix(sizeof formatVersion);

  auto checked = checkedContents(bytes);
  require(checked.has_value(), CL_INVALID_BINARY, "the binary is truncated or damaged: its checksum does not match");
  auto contents = unpack<Contents>(*checked);
  require(contents.has_value(), CL_INVALID_BINARY, "the binary's contents are malformed");
  validate(contents->module);
  if (contents->codeLayout != codeLayout) return {std::move(contents->module), {}};

  auto code = unpack<std::vector<StoredCode>>(contents->code);
  require(code.has_value(), CL_INVALID_BINARY, "the binary's machine code section is malformed");
  return {std::move(contents->module), std::move(*code)};
}

} // namespace weft
