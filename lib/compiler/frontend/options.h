// The option strings of clBuildProgram, clCompileProgram and clLinkProgram.
#pragma once

#include "compiler/common/compile_error.h"

#include <string>
#include <vector>

namespace weftc {

class OptionError : public CompileError {
public:
  using CompileError::CompileError;
};

struct CompileOptions {
  std::string standard = "CL1.2";
  std::vector<std::string> clangArguments;
};

CompileOptions parseCompileOptions(llvm::StringRef text);

struct LinkOptions {
  bool createLibrary = false;
};

LinkOptions parseLinkOptions(llvm::StringRef text);

} // namespace weftc
