// The format of CL_PROGRAM_BINARIES, described in doc/binaries.md.
#pragma once

#include "binary/kernel_code.h"
#include "binary/module.h"

#include <string_view>

namespace weft {

/// Machine code that saves a compilation where it fits. Elsewhere it is ignored.
struct StoredCode {
  std::string identity; ///< See `codeIdentity`.
  std::string kernel;
  Specialization specialization;
  KernelCode code;
};

struct ProgramBinary {
  Module module;
  std::vector<StoredCode> code;
};

Bytes encodeBinary(const ProgramBinary &binary);

/// Throws CL_INVALID_BINARY, naming the cause, for bytes that are foreign, truncated, damaged or from a later release.
ProgramBinary decodeBinary(std::string_view bytes);

} // namespace weft
