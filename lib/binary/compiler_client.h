#pragma once

#include "binary/compiler_protocol.h"

#include <future>

namespace weft {

/// Answers from the kernel cache, or else from weftc, which is started on demand and kept. If weftc is missing or
/// dies, the reply is a failure whose log says so, and the next call starts it again. Any thread may call this.
Reply askCompiler(Request request);

/// The same on a thread of its own. The settings are read before this returns.
std::future<Reply> askCompilerInBackground(Request request);

/// Differs whenever the machine code for `target` could: with the build of weftc, and with the host's CPU if the target
/// names none. Runs no compiler.
std::string codeIdentity(const Target &target);

} // namespace weft
