#pragma once

#include "binary/compiler_protocol.h"

#include <future>

namespace weft {

/// Answers from the kernel cache, or else from weftc, which is started on demand and kept. If weftc is missing or
/// dies, the reply is a failure whose log says so, and the next call starts it again. Any thread may call this.
Reply askCompiler(Request request);

/// The same on a thread of its own. The settings are read before this returns.
std::future<Reply> askCompilerInBackground(Request request);

/// Keeps in the kernel cache the code that has proved fastest for the version of a kernel that `first` asks for. Each
/// set of argument values has its own `slot`.
void rememberFastest(const GenerateRequest &first, size_t slot, const KernelCode &code);

/// What was remembered, up to the first empty slot.
std::vector<KernelCode> recallFastest(const GenerateRequest &first);

/// Differs whenever the machine code for `target` could: with the build of weftc, and with the host's CPU if the target
/// names none. Runs no compiler.
std::string codeIdentity(const Target &target);

} // namespace weft
