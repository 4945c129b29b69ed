// Files that are part of weftc, so that it needs nothing installed beside it.
#pragma once

#include <string_view>

namespace weftc {

/// The archive of bitcode that lib/kernel builds.
std::string_view builtinArchive();

/// Clang's opencl-c-base.h: the types and macros of OpenCL C. A zero byte follows it, as Clang's lexer needs.
std::string_view languageHeader();

} // namespace weftc
