// The option strings of clBuildProgram, clCompileProgram and clLinkProgram.
#pragma once

#include "binary/compiler_protocol.h"

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace weftc {

class OptionError : public std::runtime_error {
public:
  using runtime_error::runtime_error;
};

struct CompileOptions {
  std::string standard = "CL1.2";
  std::vector<std::string> clangArguments;
  std::vector<std::string> mathOptions; ///< Those of `weftc::mathOptions` that were given.
  std::optional<weft::AssemblerOptions> assembler;
  std::vector<std::string> nvidiaOptions; ///< As they were given, for NVIDIA's own compiler.
  bool isDebuggable = false;
};

CompileOptions parseCompileOptions(std::string_view text, const weft::Language &language);

struct LinkOptions {
  bool createLibrary = false;
};

LinkOptions parseLinkOptions(std::string_view text);

} // namespace weftc
