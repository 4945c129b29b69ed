#pragma once

#include "binary/compiler_protocol.h"

namespace weft {

/// Answers from the kernel cache, or else from weftc, which is started on demand and kept. If weftc is missing or
/// dies, the reply is a failure whose log says so, and the next call starts it again. Any thread may call this.
Reply askCompiler(const Request &request);

/// Differs whenever the machine code for `target` could: with the build of weftc, and with the host's CPU if the target
/// names none. Runs no compiler.
std::string codeIdentity(const Target &target);

} // namespace weft
