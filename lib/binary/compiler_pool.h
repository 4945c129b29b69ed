#pragma once

#include "binary/compiler_program.h"
#include "binary/compiler_protocol.h"

namespace weft {

/// Enough that a long compilation holds up no other, and few enough to bound their memory.
inline constexpr size_t mostCompilerProcesses = 8;

/// Puts the request to an idle weftc, or to a new one if few are running, or else waits for one. Throws what
/// `CompilerProcess` throws. Any thread may call this, also in a forked process.
Reply askPool(const CompilerProgram &program, const Request &request);

} // namespace weft
